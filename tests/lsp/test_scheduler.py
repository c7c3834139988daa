from crossguard.server.lsp.scheduler import Pace, Scheduler


class Bench:
    def __init__(self, debounce=1, interval=120, concurrency=2):
        self.now = 0
        self.scheduler = Scheduler(lambda: self.now, Pace(debounce, interval, concurrency))

    def starts_at(self, time, is_ready=lambda _: True):
        self.now = time
        return [job.work for job in self.scheduler.start_due(is_ready)]

    def finish_all(self):
        for job in self.scheduler.running:
            self.scheduler.finish(job)


def test_saves_in_quick_succession_become_one_review_of_the_last():
    bench = Bench()
    bench.scheduler.after_save("a", "first")
    assert bench.starts_at(0.9) == []
    bench.scheduler.after_save("a", "second")
    assert bench.starts_at(1.5) == []
    assert bench.starts_at(1.9) == ["second"]
    assert bench.starts_at(500) == []


def test_the_last_save_within_the_interval_is_honoured_when_it_ends():
    bench = Bench()
    bench.scheduler.after_save("a", "first")
    assert bench.starts_at(1) == ["first"]
    bench.finish_all()
    for time in (10, 20, 30):
        bench.now = time
        bench.scheduler.after_save("a", f"saved at {time}")
    assert bench.scheduler.delay() == 91
    assert bench.starts_at(120) == []
    assert bench.starts_at(121) == ["saved at 30"]


def test_the_interval_binds_neither_other_files_nor_commands():
    bench = Bench()
    bench.scheduler.after_save("a", "first")
    bench.starts_at(1)
    bench.finish_all()
    bench.scheduler.after_save("b", "other")
    bench.scheduler.on_demand("a", "asked")
    assert bench.starts_at(2) == ["asked", "other"]


def test_a_shorter_interval_applies_to_what_is_waiting():
    bench = Bench()
    bench.scheduler.after_save("a", "first")
    bench.starts_at(1)
    bench.finish_all()
    bench.scheduler.after_save("a", "second")
    bench.scheduler.pace = Pace(1, 5, 2)
    assert bench.starts_at(6) == ["second"]


def test_a_newer_save_cancels_the_running_review_which_keeps_its_slot_until_it_ends():
    bench = Bench(interval=0, concurrency=1)
    bench.scheduler.after_save("a", "old")
    bench.starts_at(1)
    old = bench.scheduler.running_for("a")
    bench.scheduler.after_save("a", "new")
    assert old.cancelled.is_set()
    assert bench.starts_at(5) == []
    bench.scheduler.finish(old)
    assert bench.starts_at(5) == ["new"]


def test_a_save_waits_for_a_review_that_was_asked_for():
    bench = Bench()
    bench.scheduler.on_demand("a", "deep")
    bench.starts_at(0)
    bench.scheduler.after_save("a", "saved")
    assert bench.starts_at(5) == []
    assert not bench.scheduler.running_for("a").cancelled.is_set()
    bench.finish_all()
    assert bench.starts_at(5) == ["saved"]


def test_the_focused_file_goes_first_and_concurrency_is_bounded():
    bench = Bench()
    for file in "abcd":
        bench.scheduler.after_save(file, file)
    bench.scheduler.focused = "c"
    assert bench.starts_at(1) == ["c", "a"]
    assert bench.starts_at(2) == []
    bench.finish_all()
    assert bench.starts_at(2) == ["b", "d"]


def test_a_pause_holds_back_saves_but_not_commands():
    bench = Bench()
    bench.scheduler.is_paused = True
    bench.scheduler.after_save("a", "saved")
    bench.scheduler.on_demand("b", "asked")
    assert bench.starts_at(9) == ["asked"]
    assert bench.scheduler.delay() is None
    bench.scheduler.is_paused = False
    assert bench.starts_at(9) == ["saved"]


def test_a_job_that_is_not_ready_sets_no_timer_and_blocks_no_other():
    bench = Bench()
    bench.scheduler.on_demand("a", "unready")
    bench.scheduler.on_demand("b", "ready")
    assert bench.starts_at(0, lambda job: job.work == "ready") == ["ready"]
    assert bench.scheduler.delay() is None
