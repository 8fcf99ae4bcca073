/// Races of a job that Weft fuses, against the same job as Weft runs it with fusion paused.
#pragma once

#include "race.hpp"

#include <weft/detail/fusion_pause.hpp>

namespace weft::detail::bench {

/// `race.weft` is the job as it is usually written, and `other` takes its place for the rival.
inline void race_against_unfused(const Session& session, Race race, const std::string& name,
                                 const std::function<void()>& other, std::optional<Target> target) {
  Race rival = race;
  race.settling_calls *= 3; // The parts are tuned first, and then their fused kernel.
  rival.weft = [&](Index /*call*/) {
    const FusionPause pause;
    other();
  };
  run_race(session, race, {name, session.device, rival, target});
}

} // namespace weft::detail::bench
