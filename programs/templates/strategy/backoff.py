"""A checkpoint strategy whose timer backs off while power lasts."""

import brownout

SHORTEST, LONGEST = 250, 4000


class Backoff(brownout.Strategy):
    """Saves on a timer. Each checkpoint doubles the period, and each failure quarters it."""

    name = "backoff"
    # What a checkpoint holds, in the keys of a strategy file. This leaves FRAM unprotected.
    choices = {"peripherals": "saved"}
    period = SHORTEST

    def on_timer(self, device: brownout.Device) -> bool:
        device.spend(10)  # The cycles that it takes to work out the next period.
        return True

    def commit(self) -> None:
        self.period = min(self.period * 2, LONGEST)

    def lose_power(self) -> None:
        self.period = max(self.period // 4, SHORTEST)
