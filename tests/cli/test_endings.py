"""However a run ends, and whatever becomes of its output, the report is not lost."""

import contextlib
import json
import os
import signal
import subprocess
import time

from harness import HERE, CommandTest, alarms, line_of, mistake, mistake_command


@contextlib.contextmanager
def started(name, *options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(mistake_command(name, *options), cwd=HERE, start_new_session=True, **streams) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


class Signals(CommandTest):
    def expect_findings_of_the_launch(self, process, number):
        report = process.communicate(timeout=60)[1]
        self.assertRegex(report, rf"(?s)error\[out-of-bounds\].*mistakes.cu:{line_of('midway')}:.*interrupted")
        self.assertNotIn("[hang]", report)
        self.assertEqual(json.loads((self.folder / "report.json").read_text())["program_status"], 128 + number)

    def test_a_signal_keeps_the_findings_of_the_running_launch(self):
        for send, number in (os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT):
            with self.subTest(number), started("midway", "--json", self.folder / "report.json") as process:
                send(process.pid, number)
                self.expect_findings_of_the_launch(process, number)

    def test_a_second_signal_stops_a_program_that_goes_on(self):
        with started("stubborn", "--json", self.folder / "report.json") as process:
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.stdout.readline(), "no\n")
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            self.expect_findings_of_the_launch(process, signal.SIGINT)

    def test_a_program_may_take_its_time_to_shut_down(self):
        with started("tidy") as process:
            process.send_signal(signal.SIGTERM)
            self.assertIn("interrupted", process.communicate(timeout=60)[1])
            self.assertEqual(process.returncode, 3)


class Files(CommandTest):
    def kinds_in(self, path):
        return [finding["kind"] for finding in json.loads(path.read_text())["findings"]]

    def test_a_closed_pipe_loses_no_file(self):
        reading, writing = os.pipe()
        os.close(reading)
        command = mistake_command("overrun", "--json", self.folder / "report.json")
        status = subprocess.run(command, cwd=HERE, stdout=writing, stderr=writing, check=False).returncode
        os.close(writing)
        self.assertEqual((status, self.kinds_in(self.folder / "report.json")[0]), (1, "out-of-bounds"))

    def test_a_full_disk_for_one_file_loses_no_other(self):
        result = mistake("overrun", "--html", "/dev/full", "--json", self.folder / "report.json")
        self.expect(result, 125, "error[out-of-bounds]", "cannot write /dev/full")
        self.assertIn("out-of-bounds", self.kinds_in(self.folder / "report.json"))

    def test_closing_inherited_descriptors_loses_no_finding(self):
        self.assertEqual(
            alarms(mistake("daemon", "--json", "-")), [("out-of-bounds", "mistakes.cu", line_of("overrun"))]
        )
