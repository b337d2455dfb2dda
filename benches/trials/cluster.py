"""An executor or the scheduler killed or frozen while a query runs."""

import itertools
import random
import signal
import socket
import time

from trials.minio import free_port, wait_until
from trials.subject import Subject, require, say

DEADLINE_SECONDS = 60
SLOW = """select v.rule, count(distinct d.message || v.denial_id || w.workload) as n
          from violations v, denials d, workloads w
          where length(v.run_id || d.run_id) > 0 and v.run_id = w.run_id group by 1"""


def run(subject: Subject, dice: random.Random) -> None:
    subject = subject.undisturbed(*subject.make_runs(200, dice))
    expected = subject.sql(SLOW)
    victims = {"one of two executors": [1], "both executors": [1, 2], "the scheduler": [0]}
    for (victim, positions), blow in itertools.product(victims.items(), (signal.SIGKILL, signal.SIGSTOP)):
        fate = "killed" if blow == signal.SIGKILL else "frozen"
        say(f"{victim} {fate}: {strike(subject, positions, blow, expected, dice)}")


def strike(subject: Subject, victims: list[int], blow: signal.Signals, expected: list[str], dice: random.Random) -> str:
    port = free_port()
    engine, processes = f"--engine=df://127.0.0.1:{port}", [subject.start("cluster", "scheduler", "--port", port)]
    try:
        wait_until("the scheduler listens", lambda: socket.create_connection(("127.0.0.1", port)))
        processes += [subject.start("cluster", "executor", "--scheduler", f"127.0.0.1:{port}") for _ in range(2)]
        whole = subject.run("sql", SLOW, engine).seconds
        query = subject.start("sql", SLOW, engine, "--engine-timeout", f"{DEADLINE_SECONDS}s", "--format", "ndjson")
        time.sleep(dice.uniform(0.2, 0.5) * whole)
        require(query.poll() is None, "the query ended before the blow; make it slower")
        for victim in victims:
            processes[victim].send_signal(blow)
        started = time.perf_counter()
        out, err = query.communicate(timeout=DEADLINE_SECONDS + 5)
    finally:
        for process in processes:
            process.kill()
    is_answer = query.returncode == 0 and sorted(out.splitlines()) == expected
    require(is_answer or query.returncode == 2 and "the query failed" in err, f"neither the answer nor an error: {err}")
    return f"{'the answer' if is_answer else 'an error'} after {time.perf_counter() - started:.0f} s"
