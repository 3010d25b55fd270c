import itertools

import pytest

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store.config_file import load_settings, save_setting

CLEAN = '# Mine\ntheme = "light"\n\n[agents.mine]\ncommand = ["run", "it"]\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "config.toml"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        f"\n\n{CLEAN}  \n",
        CLEAN.replace("light", "Light"),
        CLEAN.rstrip(),
        CLEAN.replace(" = ", "\t=\t").replace("\n", " \n  ").replace('"', "'"),
        '# Mine\ntheme = "light"\nagents.mine.command = [\n  "run",  # this\n  "it",\n]',
        '# Mine\nagents.mine.command = ["run", "it"]\nkeys."thread.new" = "f3"\ntheme = "light"',
        '# Mine\ntheme = "light"\n[agents]\nmine.command = ["run", "it"]\n',
        '# Mine\ntheme = "light"\nagents = { mine = { command = ["run", "it"] } }',
    ],
    ids=itertools.count(),
)
def test_a_file_as_people_save_it_reads_and_edits_like_a_clean_one(file, text):
    file.write_bytes(text.encode())
    save_setting(file, ["ascii_glyphs"], True)
    save_setting(file, ["agents", "mine", "api_key_variable"], "KEY")
    save_setting(file, ["agents", "new"], {"command": ["new"]})
    save_setting(file, ["agents", "newer", "command"], ["newer"])
    save_setting(file, ["keys", "thread.new"], "f2")
    settings = load_settings(file)
    assert (settings.theme, settings.ascii_glyphs) == ("light", True)
    assert settings.agents["mine"].command == ("run", "it") and "# Mine" in file.read_text()
    assert settings.keys == {"thread.new": "f2"} and len(settings.agents) == 3
    saved = file.read_bytes()
    assert saved.count(b"\r\n") == (saved.count(b"\n") if "\r" in text else 0)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"\n\ntheme = dark", "line 3: Invalid value"),
        (b'# theme\ntheme = "pink"', "line 2: theme: Input should be 'dark' or 'light'"),
        (b'Theme = "dark"', "line 1: there is no setting Theme. Did you mean theme"),
        (
            b'[agents.a]\ncommand = ["a"]\n[agents.b]\ncommand = "b --acp"',
            "line 4: agents.b.command must",
        ),
        (b"\n[environments.box]\n", "line 2: environments.box.ssh: Field required"),
        (b'[environments.box]\nssh = "-oProxyCommand=x"', "line 2: environments.box.ssh: give one"),
        (b'theme = "dark"\n# caf\xe9', "line 2: not UTF-8"),
        (b'a = "unclosed', "line 1"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
        (b"#" * (2 << 20), "over 1 MB"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8"),
        ("theme = “dark”".encode(), "line 1: Invalid value"),
        (b'theme = "dark"\r\ntheme = "light"\r\n', "line 2: Cannot overwrite"),
        (b"\n<<<<<<< HEAD\n", "line 2"),
        (b"\0" * 100, "line 1"),
        (b"settle_after_days = nan", "line 1: settle_after_days"),
        (b"settle_after_days = " + b"9" * 5000, "number that is too long"),
        (b'[agents.a]\ncommand = ["a"]\ntheme = "dark"', "line 3: theme belongs above"),
        (b'[keys]\n\nthread.new = "f2"', 'line 3: .*"thread.new"'),
    ],
    ids=itertools.count(),
)
def test_a_broken_file_names_the_line_and_is_never_overwritten(file, content, told):
    file.write_bytes(content)
    with pytest.raises(LinkCodeError, match=told):
        load_settings(file)
    with pytest.raises(LinkCodeError):
        save_setting(file, ["theme"], "dark")
    assert file.read_bytes() == content


def test_saving_writes_through_a_symlink(file, tmp_path):
    (tmp_path / "dotfiles.toml").write_text(CLEAN)
    file.symlink_to("dotfiles.toml")
    save_setting(file, ["agents", "mine"], None)
    assert file.is_symlink() and load_settings(file).agents == {}
