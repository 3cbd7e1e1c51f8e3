"""Celery carries tickets, which name no job: a woken process claims the most urgent one from the ledger.

So a lost ticket loses nothing, a surplus one does nothing, and Celery needs no acknowledgements or results.
"""

from urllib.parse import parse_qs, urlsplit

from celery import Celery

from texseg_workers.ledger import PREFIX
from texseg_workers.records import Lane

TICKET = "texseg.ticket"


def celery_app(redis_url: str) -> Celery:
    app = Celery("texseg", broker=_broker_url(redis_url), set_as_current=False, fixups=[])
    app.conf.update(
        accept_content=["json"],
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"ack_emulation": False, "socket_timeout": 10, "socket_connect_timeout": 2},
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_prefetch_multiplier=1,
        worker_proc_alive_timeout=60,
        worker_redirect_stdouts=False,
    )
    return app


def queue_name(lane: Lane) -> str:
    return f"{PREFIX}tickets:{lane}"


def send_tickets(app: Celery, lane: Lane, count: int) -> None:
    for _ in range(count):
        app.send_task(TICKET, queue=queue_name(lane), ignore_result=True)


def _broker_url(redis_url: str) -> str:
    """Celery spells a Unix socket its own way."""
    url = urlsplit(redis_url)
    if url.scheme != "unix":
        return redis_url
    return f"redis+socket://{url.netloc}{url.path}?virtual_host={parse_qs(url.query).get('db', ['0'])[0]}"
