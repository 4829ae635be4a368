import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I loved their spicy ramen and the shaded patio.", ("spicy ramen", "shaded patio")),
        ("It has a big, creamy head.", ("creamy head",)),
        ("The beer has an off-white head.", ("beer", "off-white head")),
        ("They gave it to us.", ()),
    ],
)
def test_keyphrases_have_no_determiners_or_pronouns(parse, text, expected):
    assert parse([text])[0][0].keyphrases == expected


@pytest.mark.parametrize(
    ("text", "flaws"),
    [
        ("The soup is hot and the bread is fresh.", ()),
        ("Try the soup with fresh bread.", ()),
        ("Great soup and fresh bread.", ("fragment",)),
        ("The soup is hot", ("fragment", "symbols")),
        ("The soup was hot.", ("anecdote",)),
        ("The soup costs $4 (cash).", ("symbols",)),
    ],
)
def test_flaws(parse, text, flaws):
    assert parse([text])[0][0].flaws == flaws


def test_a_line_break_ends_a_sentence_and_nothing_is_lost(parse):
    long = "word " * 2100 + "end"
    broken, empty, whole = parse(["Aroma of pine\nand the taste is dry.", " \n", long])
    assert [sentence.text for sentence in broken] == ["Aroma of pine", "and the taste is dry."]
    assert empty == ()
    assert " ".join(sentence.text for sentence in whole).split() == long.split()
