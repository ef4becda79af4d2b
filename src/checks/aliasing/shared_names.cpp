// Two `extern __shared__` names on the same bytes. They all begin at one address, and a kernel may well use them one
// after the other, or to see one array as two types. The mistake is proved when bytes that were written through one
// name are overwritten through another, and then read through the first.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"
#include "report/symbols.hpp"

namespace warpwise::checks {
namespace {

using Name = uint8_t;  // 1 plus an index into Names::names; 0 for none.
constexpr Name kSeveralNames = 0xFF;

struct Names {
  std::vector<std::string> names;
  std::vector<Name> by_site;  // The name that each site's address comes from.
};

Name joined(Name a, Name b) { return a == 0 || a == b ? b : b == 0 ? a : kSeveralNames; }

Name name_in(const ptx::Operand& operand, const ptx::Module& module, std::vector<std::string>& names) {
  if (operand.kind == ptx::Operand::Kind::kAddress) return name_in(operand.elements[0], module, names);
  if (operand.kind != ptx::Operand::Kind::kSymbol) return 0;
  const auto variable = std::ranges::find(module.variables, operand.name, &ptx::Variable::name);
  if (variable == module.variables.end() || variable->space != ptx::Space::kShared || variable->size != 0) return 0;
  const size_t at = std::ranges::find(names, operand.name) - names.begin();
  if (at == names.size()) names.push_back(operand.name);
  return std::min<size_t>(at + 1, kSeveralNames);
}

// Follows each name through the registers of its function.
Names trace_names(const engine::Kernel& kernel) {
  Names found{.by_site = std::vector<Name>(kernel.sites.size())};
  for (const engine::Site& site : kernel.sites) {
    for (const ptx::Operand& operand : site.instruction->operands)
      found.by_site[site.index] = joined(found.by_site[site.index], name_in(operand, *site.module, found.names));
  }
  std::unordered_map<const ptx::Function*, std::vector<Name>> functions;
  for (bool changed = found.names.size() > 1; std::exchange(changed, false);) {
    for (const engine::Site& site : kernel.sites) {
      std::vector<Name>& registers =
          functions.try_emplace(site.function, site.function->registers.size()).first->second;
      Name& name = found.by_site[site.index];
      for (uint32_t input : site.facts.inputs) name = joined(name, registers[input]);
      if (site.facts.is(engine::Operation::kLoad, engine::Operation::kAtomic, engine::Operation::kCompare)) continue;
      for (uint32_t output : site.facts.outputs) {
        const Name both = joined(registers[output], name);
        changed |= std::exchange(registers[output], both) != both;
      }
    }
  }
  return found;
}

class NameClashes : public engine::Observer {
 public:
  NameClashes(Context& context, const Names& names) : context_(context), names_(names) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override {
    return std::make_unique<Watcher>(*this, launch);
  }

  void finish(const engine::Launch& launch) override {
    if (!clash_ || context_.raced.contains(0)) return;
    const auto spelt = [&](const engine::Site* site) {
      return report::variable_name(names_.names[names_.by_site[site->index] - 1]);
    };
    const std::string kept = spelt(clash_->read), other = spelt(clash_->overwrite);
    report::Finding finding{
        .kind = report::Kind::kAliasing,
        .severity = report::Severity::kWarning,
        .message =
            fmt::format("a store to `{}` replaces an element of `{}`: both begin at the start of dynamic shared memory",
                        other, kept),
        .kernel = launch.kernel().name,
        .threads = fmt::format("byte {}", clash_->offset),
        .help = fmt::format(
            "declare one extern __shared__ array, and make `{}` a pointer into it, past the end of `{}`", other, kept)};
    add_location(finding, innermost_line(launch, *clash_->overwrite), "overwritten here");
    add_location(finding, innermost_line(launch, *clash_->read), "then read here");
    context_.report(std::move(finding));
  }

 private:
  struct Clash {
    const engine::Site *overwrite, *read;
    uint64_t offset;
  };

  class Watcher : public engine::BlockObserver {
   public:
    Watcher(NameClashes& all, const engine::Launch& launch)
        : all_(all), dynamic_(launch.kernel().shared.size() - 1), size_(launch.config().dynamic_shared_bytes) {}
    ~Watcher() override {
      if (clash_ && (!all_.clash_ || clash_->read->index < all_.clash_->read->index)) all_.clash_ = clash_;
    }

    uint32_t begin_block(uint64_t block) override {
      if (block >= kWatchedBlocks || clash_) return 0;
      bytes_.assign(size_, {});
      return engine::kSharedEvents;
    }

    void before_access(const engine::Access& access) override {
      if (access.variable != dynamic_ || clash_) return;
      const Name name = name_of(access.site);
      for (unsigned lane : engine::EachLane(access.lanes)) {
        const uint64_t offset = access.base + access.offsets[lane];
        for (Byte& byte : std::span(bytes_).subspan(offset, access.width)) {
          if (access.kind == engine::AccessKind::kStore) {
            const Name before = name_of(byte.writer);
            byte = {access.site, before == name ? byte.replaced : byte.was_read ? Name{0} : before};
          } else if (name != 0 && byte.replaced == name && name_of(byte.writer) != 0) {
            clash_ = {byte.writer, access.site, offset};
          } else {
            byte.was_read = true;
          }
        }
      }
    }

   private:
    static constexpr uint64_t kWatchedBlocks = 8;  // All blocks lay out their memory alike.
    struct Byte {
      const engine::Site* writer = nullptr;
      Name replaced = 0;  // Whose value was lost before anyone had read it.
      bool was_read = false;
    };

    Name name_of(const engine::Site* site) const {
      const Name name = site != nullptr ? all_.names_.by_site[site->index] : 0;
      return name != kSeveralNames ? name : 0;
    }

    NameClashes& all_;
    const uint32_t dynamic_, size_;
    std::vector<Byte> bytes_;
    std::optional<Clash> clash_;
  };

  Context& context_;
  const Names& names_;
  std::optional<Clash> clash_;
};

class SharedNameCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel& kernel) override {
    if (kernel.shared.empty() || !kernel.shared.back().name.empty()) return nullptr;
    const auto is_dynamic = [](const ptx::Variable& v) { return v.space == ptx::Space::kShared && v.size == 0; };
    if (std::ranges::count_if(kernel.module->variables, is_dynamic) < 2) return nullptr;
    const auto [entry, added] = names_.try_emplace({&kernel, kernel.name, kernel.sites.size()});
    if (added) entry->second = trace_names(kernel);
    return entry->second.names.size() > 1 ? std::make_unique<NameClashes>(context_, entry->second) : nullptr;
  }

 private:
  // A kernel's address may be used again once its module is unloaded.
  std::map<std::tuple<const engine::Kernel*, std::string, size_t>, Names> names_;
};

}  // namespace

std::unique_ptr<Check> check_shared_names(Context& context) { return std::make_unique<SharedNameCheck>(context); }

}  // namespace warpwise::checks
