"""`wagwalsh worker`: take jobs from the queue until told to stop."""

import asyncio
import logging
import os
import signal
from contextlib import suppress
from functools import partial

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, _dbos, _scheduler, _workflow_commands

from wagwalsh.common.garbage import resume_collection
from wagwalsh.common.ids import new_id
from wagwalsh_service.children.parent_watch import follow_supervisor
from wagwalsh_service.errors import ServiceError, StartupError
from wagwalsh_service.observability.logs import configure_logging
from wagwalsh_service.recording import segments
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage import queue
from wagwalsh_service.worker.executor import Executor
from wagwalsh_service.worker.recovery import Recovery

logger = logging.getLogger(__name__)

DEREGISTER_SECONDS = 3
# Under the 5 s for which DBOS lets its lock on PostgreSQL lie idle.
UNUSED_POLL_SECONDS = 3


def work(settings: Settings, supervised: bool) -> None:
    if supervised:
        follow_supervisor()
    configure_logging(settings.log_level)
    services = Services(settings)
    services.make_private()
    services.open()
    asyncio.run(_work(services, os.getppid() if supervised else None))


async def _work(services: Services, api_pid: int | None) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    worker_id = new_id("wrk")
    executor = Executor(services, api_pid)
    recovery = Recovery(services, worker_id, lambda: executor.job_id)
    try:
        with services.database.translate_errors():
            recovery.register()
            await asyncio.to_thread(services.queue.register)
            _launch(services, worker_id, executor)
    except ServiceError as error:
        raise StartupError(str(error)) from error
    services.notices.listen(partial(loop.call_soon_threadsafe, _on_notice, services))
    resume_collection()
    logger.info("Worker started", extra={"worker_id": worker_id})

    background_tasks = [
        asyncio.create_task(_run_recovery(services, recovery)),
        asyncio.create_task(services.sweep_periodically(segments.tidy)),
    ]
    await stop.wait()
    await executor.stop()
    for task in background_tasks:
        task.cancel()
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.to_thread(recovery.deregister), DEREGISTER_SECONDS)
    services.notices.close()
    logger.info("Worker stopped", extra={"worker_id": worker_id})
    # An ordinary exit would end the pending workflow, and wait for threads that retry for ever.
    os._exit(0)


def _launch(services: Services, worker_id: str, executor: Executor) -> None:
    # With a handler of its own, DBOS's logger no longer installs one that writes plain text.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
    # It would report an absent database at every poll. The heartbeat already does so.
    logging.getLogger("dbos").addFilter(lambda record: "polling queue" not in str(record.msg))
    DBOS(
        config=DBOSConfig(
            name=queue.APPLICATION,
            application_version=queue.WORKFLOW_VERSION,
            # With the default id, a second worker would restart the first one's job as its own.
            executor_id=worker_id,
            system_database_url=services.database.url.render_as_string(),
            system_database_engine=services.database.engine,
            serializer=DBOSPortableJSONSerializer(),
            run_migrations=False,
            use_listen_notify=False,
            notification_listener_polling_interval_sec=UNUSED_POLL_SECONDS,
            enable_otlp=False,
            log_level="WARNING",
        )
    )

    # DBOS would count a graceful restart as an attempt, so the job's record counts crashes instead.
    @DBOS.workflow(name=queue.WORKFLOW, max_recovery_attempts=None)
    async def run_job(job_id: str) -> None:
        # DBOS has room for the next job only once this task is done.
        if task := asyncio.current_task():
            task.add_done_callback(lambda _: DBOS.wake_queue(queue.QUEUE))
        await executor.run(job_id)

    _slow_unused_polls()
    DBOS.launch()


def _slow_unused_polls() -> None:
    """DBOS looks each second for work of kinds that jobs never make, and has no setting for it."""
    _workflow_commands._BACKGROUND_JOBS_INTERVAL_SEC = UNUSED_POLL_SECONDS
    _scheduler._STARTUP_FAST_POLL_INTERVAL_SEC = UNUSED_POLL_SECONDS
    internal_queue = _dbos._get_dbos_instance()._registry.get_internal_queue()
    internal_queue._polling_interval_sec = UNUSED_POLL_SECONDS


def _on_notice(services: Services) -> None:
    DBOS.wake_queue(queue.QUEUE)
    services.wake_waiters()


async def _run_recovery(services: Services, recovery: Recovery) -> None:
    after_notice = True
    while True:
        changed = services.jobs_changed
        if await asyncio.to_thread(recovery.run_round, after_notice):
            with suppress(TimeoutError):
                async with asyncio.timeout(recovery.idle_seconds - recovery.round_seconds):
                    await changed.wait()
        await asyncio.sleep(recovery.round_seconds)
        after_notice = changed.is_set()
