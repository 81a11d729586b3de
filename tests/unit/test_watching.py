"""The watch that the lab's tests trust to notice an outage."""

import threading

import pytest

from tests.lab.watching import Watch


class Check:
    """Gives these answers in turn, raises those that are errors, and then holds."""

    def __init__(self, *answers):
        self._answers = list(answers)
        self.used_up = threading.Event()

    def __call__(self):
        answer = self._answers.pop(0) if self._answers else True
        if not self._answers:
            self.used_up.set()
        if isinstance(answer, BaseException):
            raise answer
        return answer


def watch_until_used_up(watch, check):
    with watch:
        assert check.used_up.wait(60)


def test_a_check_that_always_holds_is_unbroken():
    check = Check(True, True, True)
    watch = Watch(check, 0)
    watch_until_used_up(watch, check)
    watch.assert_unbroken()


def test_one_failed_check_breaks_it():
    check = Check(True, False, True)
    watch = Watch(check, 0)
    watch_until_used_up(watch, check)
    with pytest.raises(AssertionError):
        watch.assert_unbroken()


@pytest.mark.parametrize("error", [ValueError("bad reply"), SystemExit("bad reply")])
def test_a_watch_whose_thread_has_died_fails(error):
    check = Check(True, error)
    watch = Watch(check, 0)
    with pytest.raises(AssertionError, match=r"has died of .*bad reply"):
        watch_until_used_up(watch, check)
    with pytest.raises(AssertionError, match="has died"):
        watch.assert_unbroken()


def test_a_watch_that_was_never_started_fails():
    with pytest.raises(AssertionError, match="never started"):
        Watch(Check()).assert_unbroken()
