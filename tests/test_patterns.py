"""Patterns that are compiled at first use."""

import re

import pytest

from webtools.base.patterns import pattern


def test_a_pattern_keeps_its_flags():
    assert pattern("a+", re.IGNORECASE).findall("Aa b a") == ["Aa", "a"]


def test_a_pattern_is_not_compiled_until_it_is_used():
    broken = pattern("(")
    with pytest.raises(re.error):
        broken.search("")
