import pytest

from sidecar.client.hooks.words import opts_out


@pytest.mark.parametrize(
    "prompt",
    [
        "Don't remember this because it is confidential: we deploy to zanzibar",
        "don't remember this password hunter2",
        "don't remember this and fix the bug",
        "my key is in the drawer, please don't remember it",
        "DO NOT REMEMBER ANYTHING I say next",
        "不要记住这个密码",
        "别把这件事记下来",
    ],
)
def test_whatever_follows_the_request_it_is_heard(prompt):
    assert opts_out(prompt)


@pytest.mark.parametrize(
    "prompt",
    ["I really don't remember it being slow", "browsers never remember this setting", "don't save this file"],
)
def test_a_report_is_no_request(prompt):
    assert not opts_out(prompt)
