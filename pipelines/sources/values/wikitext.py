"""The prose of a wiki page: no templates, tables, references, pictures or headings."""

import re
from collections.abc import Iterator

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from pipelines.sources.limits import MAX_DEPTH, too_deep
from pipelines.sources.records import Malformed

# These two are most of a page's markup, and the parser is slow to build what we would drop.
_FLAT_TEMPLATE = re.compile(r"(?<!\{)\{\{[^{}]*+\}\}")
_REFERENCE = re.compile(r"<ref\b[^<>]*+(?:(?<=/)>|>(?:[^<]++|<(?!/?ref\b))*+</ref\s*>)", re.I)
_BRACKETS = re.compile(
    r"(\{\{|\{\||\[|<!--|<(?!(?:br|hr|p|li|dd|dt|td|th|tr)\b)[a-z])"  # those tags need no end
    r"|\}\}|\|\}|\]|-->|</|/>"
)
_NOT_PROSE_TAGS = {
    *("ref", "references", "table", "gallery", "imagemap", "timeline", "graph", "mapframe"),
    *("math", "chem", "score", "source", "syntaxhighlight", "pre", "includeonly", "hiero"),
}
_NOT_PROSE_LINK = re.compile(r"\s*((?i:file|image|media|category)|[a-z]{2,3}(-[a-z]+)*|simple)\s*:")
# Bold and italics, switches, and the rows of tables that a template opened.
_LEFTOVERS = re.compile(r"'{2,}|__[A-Z]+__|^[ \t]*(?:\{\||[|!]).*", re.M)
# What remains of "Paris ({{IPA|...}}; {{lang|...}})".
_HOLLOW_BRACKETS = re.compile(r" ?\([ ,;:]*+\)|(?<=\()[ ,;:]++")


def prose_of(wikitext: str) -> str:
    _check_depth(wikitext)
    wikitext = _FLAT_TEMPLATE.sub("", _REFERENCE.sub("", wikitext))
    try:
        # Quotes are left to a regex: one unbalanced pair makes the parser give up on a table.
        code = mwparserfromhell.parse(wikitext, skip_style_tags=True)
        text = "".join(_prose(code))
    except (mwparserfromhell.parser.ParserError, RecursionError) as error:
        raise Malformed("bad_wikitext", str(error)) from None
    return _HOLLOW_BRACKETS.sub("", _LEFTOVERS.sub("", text))


def _prose(code: Wikicode) -> Iterator[str]:
    for node in code.nodes:
        match node:
            case nodes.Text() | nodes.HTMLEntity():
                yield str(node)
            case nodes.Wikilink() if not _NOT_PROSE_LINK.match(str(node.title)):
                yield from _prose(node.text or node.title)
            case nodes.ExternalLink() if node.title:
                yield from _prose(node.title)
            case nodes.Tag() if (tag := str(node.tag).lower()) not in _NOT_PROSE_TAGS:
                yield from "\n" if tag == "br" else _prose(node.contents)


def _check_depth(wikitext: str) -> None:
    """The parser backtracks over each bracket or tag left open, in quadratic time."""
    depth = 0
    for bracket in _BRACKETS.finditer(wikitext):
        depth = depth + 1 if bracket[1] else max(depth - 1, 0)
        if depth > MAX_DEPTH:
            raise too_deep()
