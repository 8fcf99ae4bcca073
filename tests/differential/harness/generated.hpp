/// All that a generated program includes.
#pragma once

#include "case.hpp"
#include "host_objects.hpp"
#include "sequence.hpp"

#include <weft/algorithm/reduce.hpp>
#include <weft/operators.hpp>

#include <bit>
#include <cassert>
