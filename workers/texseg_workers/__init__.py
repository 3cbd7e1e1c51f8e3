"""Jobs: their ledger in Redis, their files, and the Celery workers that run them."""
