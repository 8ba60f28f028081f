"""Keeps QGIS's batch dialog from losing a row, after which it would wait for ever.

The dialog queues a row's task while the task manager still deals with the previous row's. The
manager then withdraws the finished task's runnable from the thread pool, by its address. That
runnable is already freed, so the new row's may lie at the same address. If no thread has taken the
new one yet, it is withdrawn instead, and its task stays queued.
"""

from __future__ import annotations

import time

from qgis.core import QgsApplication, QgsTask
from qgis.PyQt.QtCore import QThreadPool

_LONGEST_WAIT = 1.0  # seconds; an idle thread needs a few milliseconds at most


def let_next_row_start(finished_task_id: int) -> None:
    """Wait until queued algorithms have started. A slot for `taskAboutToBeDeleted`."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while _is_algorithm_starting() and time.monotonic() < deadline:
        time.sleep(0.001)


def _is_algorithm_starting() -> bool:
    """Return whether an algorithm's task waits for nothing but an idle thread to wake."""
    manager = QgsApplication.taskManager()
    pool = getattr(manager, "threadPool", QThreadPool.globalInstance)()
    tasks = manager.tasks()
    running = sum(task.status() == QgsTask.TaskStatus.Running for task in tasks)
    return running < pool.maxThreadCount() and any(
        task.inherits("QgsProcessingAlgRunnerTask")
        and task.status() == QgsTask.TaskStatus.Queued
        and manager.dependenciesSatisfied(manager.taskId(task))
        for task in tasks
    )
