"""The `linkcode` command."""

from linkcode_tui.cli.foreground import Foreground


def main() -> None:
    foreground = Foreground.split()  # before any thread or slow import

    from linkcode_tui.cli.main import run

    run(foreground)


if __name__ == "__main__":
    main()
