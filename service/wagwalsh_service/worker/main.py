"""`wagwalsh worker`: take jobs from the queue until told to stop."""

import asyncio
import logging
import os
import signal
from contextlib import suppress

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer

from wagwalsh_service.children.parent_watch import exit_with_parent
from wagwalsh_service.errors import ServiceError, StartupError
from wagwalsh_service.ids import new_id
from wagwalsh_service.observability.logs import configure_logging
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage import queue
from wagwalsh_service.worker.executor import Executor
from wagwalsh_service.worker.recovery import Recovery

logger = logging.getLogger(__name__)

DEREGISTER_SECONDS = 3


def work(settings: Settings, supervised: bool) -> None:
    if supervised:
        exit_with_parent(signal.SIGTERM)
    configure_logging(settings.log_level)
    services = Services(settings)
    services.open()
    asyncio.run(_work(services, os.getppid() if supervised else None))


async def _work(services: Services, api_pid: int | None) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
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
    logger.info("Worker started", extra={"worker_id": worker_id})

    background_tasks = [
        asyncio.create_task(_run_recovery(recovery)),
        asyncio.create_task(services.sweep_periodically()),
    ]
    await stop.wait()
    await executor.stop()
    for task in background_tasks:
        task.cancel()
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.to_thread(recovery.deregister), DEREGISTER_SECONDS)
    logger.info("Worker stopped", extra={"worker_id": worker_id})
    # An ordinary exit would end the pending workflow, and wait for threads that retry for ever.
    os._exit(0)


def _launch(services: Services, worker_id: str, executor: Executor) -> None:
    # With a handler of its own, DBOS's logger no longer installs one that writes plain text.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
    # It would report an absent database ten times a second. The heartbeat already does so.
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
            enable_otlp=False,
            log_level="WARNING",
        )
    )

    # DBOS would count a graceful restart as an attempt, so the job's record counts crashes instead.
    @DBOS.workflow(name=queue.WORKFLOW, max_recovery_attempts=None)
    async def run_job(job_id: str) -> None:
        await executor.run(job_id)

    DBOS.launch()


async def _run_recovery(recovery: Recovery) -> None:
    while True:
        await asyncio.to_thread(recovery.run_round)
        await asyncio.sleep(recovery.round_seconds)
