"""`warpwise run` on a program that builds: reports, statuses, and ways of ending."""

import json
import os
import pty
import signal
import subprocess
import unittest
from pathlib import Path

from harness import HERE, IS_CAPPED, WARPWISE, CommandTest, alarms, line_of, mistake, mistake_command, run, warpwise

OVERRUN = ("out-of-bounds", "mistakes.cu", line_of("overrun"))


def on_terminal(command, environment):
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run(command, cwd=HERE, stderr=theirs, env=inherited | {"TERM": "xterm"} | environment, check=False)
    os.set_blocking(ours, False)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return text


class Reports(CommandTest):
    def test_the_program_keeps_its_streams_and_status(self):
        result = mistake("echo", input="a line\n")
        self.expect(result, 7)
        self.assertEqual(result.stdout, "a line\n")

    def test_json_on_standard_output_moves_the_programs_output_aside(self):
        result = mistake("echo", "--json", "-", "--device", "t4", input="a line\n")
        self.expect(result, 7, "a line\n")
        report = json.loads(result.stdout)
        self.assertEqual((report["schema"], report["device"], report["program_status"]), (1, "t4", 7))
        (launch,) = report["launches"]
        self.assertEqual((launch["kernel"], launch["grid"], launch["block"]), ("fill", [1, 1, 1], [64, 1, 1]))
        self.assertEqual(launch["counters"]["global_store_sectors"], 4)

    def test_an_error_has_the_path_as_given_and_its_source(self):
        result = mistake("overrun", "--json", "-")
        self.expect(result, 1, "error[out-of-bounds]", f"mistakes.cu:{line_of('overrun')}:  if (i < n) out[i]")
        self.assertEqual(alarms(result), [OVERRUN])

    def test_sarif_names_the_rule_and_the_line(self):
        (sarif,) = json.loads(mistake("overrun", "--sarif", "-").stdout)["runs"]
        result = sarif["results"][0]
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual((result["ruleId"], place["artifactLocation"]["uri"], place["region"]["startLine"]), OVERRUN)
        self.assertEqual(sarif["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], result["ruleId"])

    def test_many_launches_are_all_counted_in_a_short_list(self):
        launches = json.loads(mistake("launches 5000", "--json", "-").stdout)["launches"]
        self.assertEqual((len(launches), sum(launch["count"] for launch in launches)), (1000, 5001))

    def test_a_script_that_starts_several_programs_gets_one_report(self):
        program = mistake("where").stdout.rstrip("\n")
        script = self.write("all.sh", '#!/bin/sh\n"$1" overrun & "$1" overrun & "$1" warning\nwait\n')
        script.chmod(0o755)
        report = json.loads(warpwise("run", script, "--json", "-", "--", program).stdout)
        found = [
            (finding["kind"], finding["count"]) for finding in report["findings"] if finding["severity"] == "error"
        ]
        self.assertEqual(found, [("out-of-bounds", 2)])
        self.assertEqual(len(report["launches"]), 4)

    def test_colour_is_for_a_terminal_without_no_color(self):
        self.assertNotIn("\033", mistake("overrun").stderr)
        self.assertIn("\033[1;31m", on_terminal(mistake_command("overrun"), {}))
        self.assertNotIn("\033[1", on_terminal(mistake_command("overrun"), {"NO_COLOR": "1"}))


class LivingWithFindings(CommandTest):
    def test_checks_chooses_the_kinds(self):
        self.assertEqual(alarms(mistake("overrun", "--json", "-", "--checks", "race")), [])
        self.assertEqual(alarms(mistake("overrun", "--json", "-", "--checks", "all,-race")), [OVERRUN])

    def test_fail_on_chooses_the_severity(self):
        self.expect(mistake("warning"), 0, "warning[race]")
        self.expect(mistake("warning", "--fail-on", "warning"), 1)
        self.expect(mistake("overrun", "--fail-on", "never"), 0, "error[out-of-bounds]")

    def test_a_comment_silences_its_line(self):
        self.expect(mistake("ignored"), 0, "(1 suppressed)")

    def test_a_baseline_accepts_old_findings_and_no_new_ones(self):
        baseline = self.folder / "known.supp"
        self.expect(mistake("overrun", "--write-baseline", baseline), 0, "added 1 rule")
        self.expect(mistake("overrun", "--write-baseline", baseline), 0, "added 0 rules")
        self.expect(mistake("overrun", "--suppressions", baseline), 0, "(1 suppressed)")
        self.expect(mistake("warning", "--suppressions", baseline, "--fail-on", "warning"), 1)

    def test_every_listed_kind_is_explained(self):
        kinds = [line.split()[0] for line in warpwise("explain").stdout.splitlines()[1:]]
        self.assertEqual(len(kinds), 37)
        for kind in kinds:
            self.assertRegex(warpwise("explain", kind).stdout, rf"(?s)^\w+\[{kind}\]: .+Faulty:\n    \S.+Fixed:\n    .")


class Endings(CommandTest):
    def test_a_crash_loses_no_finding(self):
        result = mistake("crash", "--json", "-")
        self.expect(result, 1, "signal 6")
        self.assertEqual((alarms(result), json.loads(result.stdout)["program_status"]), ([OVERRUN], 134))

    def test_an_interrupt_gives_the_report_so_far_and_leaves_no_process(self):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(mistake_command("wait"), cwd=HERE, **streams) as process:
            grandchild = int(process.stdout.readline())
            process.send_signal(signal.SIGTERM)
            report = process.communicate()[1]
        self.assertIn("error[out-of-bounds]", report)
        self.assertIn("interrupted", report)
        self.assertFalse(Path(f"/proc/{grandchild}").exists())

    def test_a_timeout_says_where_the_warps_were(self):
        result = mistake("endless", "--timeout", "1", "--json", "-")
        self.expect(result, 124, "warning[hang]", f"mistakes.cu:{line_of('endless')}")
        kinds = [finding["kind"] for finding in json.loads(result.stdout)["findings"] if finding["kernel"] == "spin"]
        self.assertEqual(kinds, ["hang"], "half a launch is no ground for advice")

    def test_a_timeout_also_stops_a_program_outside_any_launch(self):
        self.expect(warpwise("run", "--timeout", "0.1", "sleep", "--", "600"), 124, "stopped at the timeout")

    def test_endless_recursion_names_its_line(self):
        result = mistake("recursion")
        self.assertIn(result.returncode, (1, 125))
        self.assertIn(f"mistakes.cu:{line_of('recursion')}", result.stderr)

    def test_an_absurd_allocation_fails_as_on_a_gpu(self):
        result = mistake("absurd")
        self.assertEqual(result.stdout, "cudaErrorMemoryAllocation\n")
        self.assertIn(f"bytes failed at mistakes.cu:{line_of('absurd')}\n", result.stderr)

    @unittest.skipUnless(IS_CAPPED, "needs a cap on memory")
    def test_no_room_for_the_shadows_is_a_failure_and_never_a_skipped_test(self):
        self.expect_refusal(mistake("large", "--as-test"), "ran out of memory", f"mistakes.cu:{line_of('large')}")
        self.expect(mistake("large", "--checks", "none"), 0)

    def test_an_unsupported_instruction_is_refused_or_skips_a_test(self):
        self.expect_refusal(
            mistake("unsupported"),
            "does not support the instruction `multimem",
            f"mistakes.cu:{line_of('unsupported')}",
        )
        self.expect(mistake("unsupported", "--as-test"), 77, "test skipped")


class Debugging(CommandTest):
    def test_a_trace_shows_what_one_thread_stores(self):
        result = mistake("", "--trace", "fill@0/5")
        self.expect(result, 0, f"mistakes.cu:{line_of('overrun')}:", "1005")
        self.assertNotIn("1006", result.stderr)
        self.assertNotIn("there is no trace", result.stderr)

    def test_a_trace_of_a_thread_that_never_runs_says_so(self):
        self.expect(mistake("", "--trace", "fill@900/5"), 0, "there is no trace")

    def test_gdb_stops_in_the_launch_that_made_the_first_error(self):
        result = mistake("overrun", "--gdb", stdin=subprocess.DEVNULL)
        self.assertRegex(result.stdout, rf"(?s)SIGTRAP.* main \(.*mistakes.cu:{line_of('launch')}\n")


class Manual(CommandTest):
    def test_help_and_the_man_page_have_the_same_options(self):
        page = warpwise("manual").stdout.replace("\\-", "-")
        options = [word for word in warpwise("run", "--help").stdout.split() if word.startswith("--")]
        self.assertIn("--sarif", options)
        self.assertEqual([option for option in options if option not in page], [])

    def test_bash_completes_commands_options_and_kinds(self):
        script = (
            'eval "$("$0" manual bash)"; COMP_WORDS=(warpwise "$@"); COMP_CWORD=$#; _warpwise; echo "${COMPREPLY[@]}"'
        )
        for words, expected in (
            (["ex"], "explain"),
            (["run", "--sar"], "--sarif"),
            (["explain", "ban"], "bank-conflict"),
        ):
            self.assertEqual(run("bash", "-c", script, WARPWISE, *words).stdout, expected + "\n")

    def test_version(self):
        self.assertRegex(warpwise("--version").stdout, r"^warpwise \d+\.\d+\.\d+\n$")
