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
    ],
)
def test_a_file_as_people_save_it_reads_and_edits_like_a_clean_one(file, text):
    file.write_bytes(text.encode())
    save_setting(file, ["ascii_glyphs"], True)
    settings = load_settings(file)
    assert (settings.theme, settings.ascii_glyphs) == ("light", True)
    assert settings.agents["mine"].command == ("run", "it") and "# Mine" in file.read_text()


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
    ],
    ids=range(10),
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
