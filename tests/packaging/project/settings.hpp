// It is precompiled, which makes it a system header.
#pragma once

#include <memory>

struct Settings {
  int speed;
};

inline std::unique_ptr<Settings> settings;
