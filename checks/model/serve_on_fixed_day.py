"""`vllm serve` with no accelerator, on a day that never changes. Takes the same arguments."""

import datetime

import serve as weightless
from transformers.utils import chat_template_utils


class FixedDay(datetime.datetime):
    """The chat template prints today's date, so nothing remembered would fit tomorrow."""

    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> "FixedDay":
        return cls(2026, 1, 15, tzinfo=tz)


chat_template_utils.datetime = FixedDay

if __name__ == "__main__":
    weightless.main()
