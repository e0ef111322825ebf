// Included ahead of all code that Verilator generates, and precompiled.
#pragma once

#include "runtime.h"

// Verilator 5.052 asks twice before every assertion, through a call, whether assertions are on,
// and that takes a fifth of a lockstep run. Here they always are: this flag is inline, and true.
#define assertCtlGet(...) fatalOnError()
