/* processor/plan/bind/calls/seeds.h: where a random function may have a seed. */
#pragma once

#include "processor/plan/bind/scope.h"

/* Refuses the seed wherever it would have to give more than one value. */
MUST_CHECK bool check_seed_allowed(const Scope *scope, const AstExpr *call);
