/* processor/plan/bind/over/window_frame.h: binds ROWS and RANGE. */
#pragma once

#include "processor/plan/bind/binder.h"
#include "processor/plan/over/over.h"

/* Fills the call's edges, with the default frame if the window has none. */
MUST_CHECK bool bind_window_frame(Binder *binder, const AstWindow *window, const WindowSpec *spec,
                                  WindowCall *call);
