// docs/checks.md lists these rules, and tests/checks/faulty/exemptions.cu tests each from both sides.
#include "checks/exemptions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/race/detector.hpp"
#include "checks/unwritten/gaps.hpp"

namespace warpwise::checks {
namespace {

using enum Exemption::Ground;
using OriginSource = engine::Origin::Source;

const engine::Site& site_of(const RaceEvidence& e, size_t side) {
  return e.kernel.sites[e.race.sides[side].record.site];
}
bool is_within_library(const RaceEvidence& e) { return site_of(e, 0).in_library() && site_of(e, 1).in_library(); }

// A look-back scan may overwrite a tile that another block has read, once that block's total has arrived. Only the
// total's dependence on the tile orders the two, which the hardware honours and PTX does not state.
bool is_ordered_by_look_back(const RaceEvidence& e) {
  const Record &a = e.race.sides[0].record, &b = e.race.sides[1].record;
  const auto polls = [](const engine::Site& site) {
    return site.order != engine::Order::kWeak && site.facts.is(engine::Operation::kLoad) && site.in_library();
  };
  return a.block != b.block && a.writes() && !b.writes() && is_within_library(e) &&
         std::ranges::any_of(std::span(e.kernel.sites).subspan(b.site, a.site - b.site), polls);
}

bool is_library_tile(const UnsetEvidence& e) {
  if (e.updated_bytes != 0) return e.origin.loaded_by_library;
  // An exclusive sum subtracts each input from an inclusive one, and so cancels those that were never assigned.
  if (e.access != nullptr)
    return e.origin.source == OriginSource::kRegister && e.access->in_library() && !e.access->has_user_line;
  if (e.branch == nullptr) return false;
  if (e.origin.source == OriginSource::kRegister) return e.branch->in_library();
  return e.origin.loaded_by_library && (e.origin.source == OriginSource::kBlockMemory ||
                                        (e.origin.source == OriginSource::kInactiveLane && e.branch->in_library()));
}

// Had the kernel been given the wrong count, the right one, or the factor between them, would be at hand as well.
bool is_filled_up_to_argument(const GapEvidence& e) {
  const uint64_t element = e.writer.element_bytes(), filled = e.gaps.begin / element,
                 all = e.gaps.total_bytes / element;
  if (e.gaps.count != 1 || e.gaps.end != e.gaps.total_bytes || filled < 2) return false;
  const bool is_factor = all % filled == 0 && (all / filled == filled || e.writer.was_given(all / filled));
  const bool ran_out = filled == e.writer.grid.volume() * e.writer.block.volume();
  return e.writer.was_given(filled) && !e.writer.was_given(all) && !is_factor && !ran_out;
}

// clang-format off
const Exemption kExemptions[] = {
    {"broken-barrier", kConsequence, "the block's threads are out of step",
     +[](const RaceEvidence& e) { return e.barrier_is_broken && e.race.distance() < Race::Distance::kBlocks; }},
    {"pending-operation", kConsequence, "the wait of an asynchronous operation is missing",
     +[](const RaceEvidence& e) { return e.is_pending_operation; }},
    {"unused-load", kProof, "the threads that loaded the value never used it",
     +[](const RaceEvidence& e) { return e.load_is_unused; }},
    {"last-ticket", kProof, "the ticket that decided on the store proves that the other atomics are over",
     +[](const RaceEvidence& e) { return e.race.resets_own_ticket; }},
    {"volatile-flag", kProof, "volatile accesses may meet at a flag or a bound, and where they agree",
     +[](const RaceEvidence& e) { return e.race.among_volatiles && (e.place_is_polled || e.race.equal_values); }},
    {"library-race", kProof, "Thrust and CUB rely on what the hardware does here",
     +[](const RaceEvidence& e) {
       return is_ordered_by_look_back(e) || ((e.race.equal_values || e.race.among_volatiles) && is_within_library(e));
     }},
    {"equal-stores", kGuess, "the values were equal in this run, so either order gives the same result",
     +[](const RaceEvidence& e) { return e.race.equal_values && !e.race.in_handshake; }},

    {"bad-read", kConsequence, "the value is what a faulty read gave",
     +[](const UnsetEvidence& e) { return e.origin.source == OriginSource::kGlobalMemory && e.origin.serial == 0; }},
    {"excused-read", kConsequence, "a reported mistake left the bytes unset",
     +[](const UnsetEvidence& e) { return e.excused; }},
    {"library-tile", kProof, "Thrust and CUB work on whole tiles, and throw away what they made from the empty part",
     is_library_tile},
    {"updated-padding", kGuess, "the bytes look like padding, and matter only if they reach the host",
     +[](const UnsetEvidence& e) {
       return e.updated_bytes != 0 && (e.updated_runs > 1 || 2 * e.updated_bytes < e.buffer_bytes);
     }},

    {"excused-hole", kConsequence, "a reported mistake left the bytes unwritten",
     +[](const GapEvidence& e) { return e.excused; }},
    {"struct-padding", kGuess, "the gaps look like the padding of a struct, though a forgotten member would too",
     +[](const GapEvidence& e) { return e.gaps.shape == Gaps::Shape::kInStructs; }},
    {"row-padding", kGuess, "the gaps look like padding after each row, though a wrong width would too",
     +[](const GapEvidence& e) { return e.gaps.shape == Gaps::Shape::kAfterRows; }},
    {"filled-by-data", kGuess, "the stores follow the data, as in a compaction",
     +[](const GapEvidence& e) { return e.writer.steered; }},
    {"filled-by-index", kGuess, "the buffer looks like a list, or a list for each row, that has room to spare",
     +[](const GapEvidence& e) { return e.gaps.shape == Gaps::Shape::kRaggedRows || is_filled_up_to_argument(e); }},

    {"fed-non-finite", kGuess, "the kernel was given a NaN or a positive infinity, so such results may be expected",
     +[](const NumberEvidence& e) { return e.fed_non_finite; }},
};
// clang-format on

}  // namespace

void Exemption::lower(report::Finding& finding) const {
  finding.severity = report::Severity::kNote;
  finding.notes.push_back({fmt::format("this is only a note by the rule `{}`: {}", name, reason)});
}

template <class Evidence>
const Exemption* find_exemption(const Evidence& evidence) {
  for (const Exemption& exemption : kExemptions) {
    const auto* applies = std::get_if<Exemption::Test<Evidence>>(&exemption.applies);
    if (applies != nullptr && (*applies)(evidence)) return &exemption;
  }
  return nullptr;
}

template const Exemption* find_exemption(const RaceEvidence&);
template const Exemption* find_exemption(const UnsetEvidence&);
template const Exemption* find_exemption(const GapEvidence&);
template const Exemption* find_exemption(const NumberEvidence&);

}  // namespace warpwise::checks
