"""The worker process: it takes a session's lock, waits for the launcher's word, and runs the session's tree."""

import gc
import os
import sys

LOCK_PATIENCE_SECONDS = 2  # A look at the lock, or the last run's worker, may hold it for a moment.


def main(session_id: str) -> None:
    gc.disable()  # Imports make no garbage, and collecting during them costs a tenth of the start.
    from sidecar.core.store.locks import holding
    from sidecar.core.system.lazy_libraries import make_libraries_lazy

    with holding(session_id, LOCK_PATIENCE_SECONDS) as held:
        print(os.getpid() if held else "taken", flush=True)
        if not held:
            return
        make_libraries_lazy()
        import asyncio
        import logging

        import sidecar.core.engines.builtin.client  # noqa: F401
        from sidecar.core.config.reading import WatchedConfig
        from sidecar.core.runtime.logs import set_up_logging
        from sidecar.core.store.store import open_store
        from sidecar.core.system.paths import session_dir
        from sidecar.core.worker.background_refresh import BackgroundRefresh
        from sidecar.core.worker.runner import run_tree

        sys.stdin.read()  # It closes when the launcher has logged the start, or has died.
        read_config = WatchedConfig().current
        set_up_logging(read_config, session_dir(session_id) / "worker.log")
        gc.freeze()
        gc.set_threshold(200_000)
        gc.enable()
        refresh = BackgroundRefresh(read_config)
        try:
            asyncio.new_event_loop().run_until_complete(run_tree(open_store(), read_config, session_id))
        except Exception:
            logging.getLogger("sidecar.worker").exception("The worker failed")
    refresh.finish()


if __name__ == "__main__":
    main(sys.argv[1])
    os._exit(0)  # A thread that is still searching or connecting must not keep a finished worker alive.
