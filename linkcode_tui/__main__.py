"""The `linkcode` command."""

import gc

from linkcode_tui.cli.foreground import Foreground


def main() -> None:
    foreground = Foreground.split()  # A fork is only safe before any thread has started.
    gc.disable()  # Imports make no garbage. Whatever runs next turns collection back on.
    gc.set_threshold(20_000)  # At the usual 700, reading thousands of threads keeps collecting.

    # It takes 35 ms, and the parent that stands in for this process needs none of it.
    from linkcode_tui.cli.main import run

    run(foreground)


if __name__ == "__main__":
    main()
