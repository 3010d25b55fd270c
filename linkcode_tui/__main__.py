"""The `linkcode` command."""

import gc

from linkcode_tui.cli.foreground import Foreground


def main() -> None:
    foreground = Foreground.split()  # before any thread or slow import
    gc.disable()  # imports make no garbage; whatever runs next turns collection back on
    gc.set_threshold(20_000)  # at the usual 700, reading thousands of threads keeps collecting

    from linkcode_tui.cli.main import run

    run(foreground)


if __name__ == "__main__":
    main()
