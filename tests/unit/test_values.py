import pytest

from linkcode_tui.model.thread.selection import Selection


def test_a_copy_with_a_misspelt_field_is_refused():
    assert Selection().but(model="one") == Selection(model="one")
    with pytest.raises(TypeError, match="Selection has no field modle"):
        Selection().but(effort="low", modle="one")
