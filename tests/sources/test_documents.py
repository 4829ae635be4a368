"""Wikipedia in its forms, and other text."""

import bz2
from xml.sax.saxutils import escape

import pytest

from pipelines.errors import UsageError
from pipelines.sources import Document, ReadOptions, open_source
from pipelines.sources.limits import MAX_RECORD
from tests.sources.reading import ROWS, as_csv, as_jsonl, read

ARTICLE = """{{Infobox|name={{x|y}}}}
[[File:Hop.jpg|thumb|A [[cone]].]]
'''Hops''' ({{IPA|hops}}) flavour [[beer]]s and [[Ale|ales]].<ref name="a">Smith.</ref><!-- hm -->
== Use ==
{| class="wikitable"
| cell || ''open
|}
* They grow 7&nbsp;m [http://example.org tall].<ref name="a" />
[[Category:Plants]] [[de:Hopfen]]"""
OPEN, CLOSE = "<mediawiki><siteinfo><sitename>W</sitename></siteinfo>\n", "</mediawiki>\n"


def page(number, text, namespace=0, extra=""):
    return (
        f"  <page><title>T{number}</title><ns>{namespace}</ns><id>{number}</id>{extra}"
        f"<revision><id>99</id><text>{escape(text)}</text></revision></page>\n"
    )


def read_documents(path):
    return read(path, kind="documents")


def streams():
    pages = [page(n, f"Article {n} is here.") for n in range(60)]
    groups = ["".join(pages[n : n + 5]) for n in range(0, 60, 5)]
    return [bz2.compress(text.encode()) for text in (OPEN, *groups, CLOSE)]


def test_a_dump_gives_the_prose_of_its_articles(save):
    pages = [
        page(1, ARTICLE, extra="<revision><text>An old version.</text></revision>"),
        page(2, "#REDIRECT [[Hops]]", extra='<redirect title="Hops" />'),
        page(3, "Chat.", namespace=1),
        page(4, "{{stub}}"),
        page(5, "{{" * 5000),
        page(6, "<div a=" * 5000),
    ]
    result = read_documents(save("dump.xml", OPEN + "".join(pages) + CLOSE))
    text = "Hops flavour beers and ales.\nThey grow 7 m tall."
    assert result.records == [Document(document_id="1", title="T1", text=text)]
    assert result.tally.filtered == {"redirect": 1, "other_namespace": 1, "empty_text": 1}
    assert result.rejects == [("page 5", "too_deep"), ("page 6", "too_deep")]


def test_a_multistream_dump_splits_without_its_index(save, small_splits):
    dump = save("w/x-multistream.xml.bz2", b"".join(streams()))
    index = save("w/x-multistream-index.txt.bz2", bz2.compress(b"654:6:Title\n"))
    assert len(open_source([dump], ReadOptions(), "documents").splits) > 3
    expected = [f"Article {n} is here." for n in range(60)]
    assert read_documents(dump.parent).texts == expected
    assert read(index, dump, kind="documents").texts == expected


def test_streams_that_end_inside_a_page_are_not_split(save, small_splits):
    xml = bz2.decompress(b"".join(streams()))
    dump = b"".join(bz2.compress(xml[n : n + 701]) for n in range(0, len(xml), 701))
    assert len(read_documents(save("x.bz2", dump)).records) == 60


def test_a_dump_cut_between_streams_is_an_error(save, small_splits):
    with pytest.raises(UsageError, match="truncated"):
        read_documents(save("x.bz2", b"".join(streams()[:-2])))


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE m [<!ENTITY a "aaaa">]>' + OPEN + CLOSE, "entities are not expanded"),
        (OPEN + "<a>" * 200, "nested"),
        (OPEN + '<page a="' + "x" * 2 * MAX_RECORD, "a tag is longer"),
    ],
    ids=["entities", "depth", "size"],
)
def test_xml_past_the_limits_is_refused(xml, message, save):
    with pytest.raises(UsageError, match=message):
        read_documents(save("x.xml", xml))


def test_an_oversized_page_spoils_only_itself(save):
    xml = OPEN + page(1, "x" * (MAX_RECORD + 1)) + page(2, "Fine.") + CLOSE
    result = read_documents(save("x.xml", xml))
    assert (result.texts, result.rejects) == (["Fine."], [("page 1", "too_large")])


def test_wikiextractor_forms_agree(save):
    text = 'R&D "labs"\n\nIf a < b, fine.\nMore.\n'
    doc = f'<doc id="5" url="http://w/?curid=5" title="R&amp;D "labs"">\n{text}\n</doc>\n'
    row = {"id": "5", "url": "http://w", "title": 'R&D "labs"', "text": text}
    expected = [Document(document_id="5", title='R&D "labs"', text="If a < b, fine.\nMore.")]
    assert read_documents(save("wiki_00", doc)).records == expected
    assert read_documents(save("wiki_01", as_jsonl([row]))).records == expected
    with pytest.raises(UsageError, match="not closed"):
        read_documents(save("wiki_02", doc + doc.removesuffix("</doc>\n")))


def test_plain_text_has_a_document_a_line_unless_it_is_wrapped(save):
    wrapped = ["This sentence was wrapped by an editor, some way before it reached", "Paris."]
    path = save("a.txt", "\n".join(["Heading", "One, two.", "", *wrapped, "Last"]))
    assert read_documents(path).texts == ["Heading", "One, two.", " ".join(wrapped), "Last"]
    with pytest.raises(UsageError, match="not as a table of reviews"):
        read(path)


def test_reviews_read_as_their_text(save):
    assert read_documents(save("a.csv", as_csv(ROWS))).texts == [row["text"] for row in ROWS]
