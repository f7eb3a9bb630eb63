#include "processor/runtime/state_view.h"

bool state_view_open(StateView *view, const Reporter *reporter, MirrorExtent extent, Error *err) {
    const Settings *settings = reporter->settings;
    if (!settings->cluster.is_on) {
        view->own = store_open_to_read(settings->state_dir, err);
        view->stores = &view->own;
        view->count = view->own != NULL;
    } else if (mirror_open(&view->mirror, reporter, extent, err)) {
        view->stores = view->mirror.stores;
        view->count = view->mirror.count;
    } else {
        mirror_close(&view->mirror);
    }
    return view->count > 0;
}

void state_view_close(StateView *view) {
    store_close(view->own);
    mirror_close(&view->mirror);
    *view = (StateView){0};
}
