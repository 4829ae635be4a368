import pytest

from pipelines.assets import starter
from ucepic_core.reasons.mentions import read_marks
from ucepic_core.reasons.wordings import ReadReview
from ucepic_core.text.corpus import text_key


@pytest.fixture(scope="session")
def item_of():
    """The item that the starter makes of reviews, each a text or (text, stars) or (.., user)."""
    grouper = starter.grouper()

    def item(*reviews):
        rows = [(own, 5) if isinstance(own, str) else own for own in reviews]
        findings = read_marks(starter.finder()([text for text, *_ in rows]), starter.parser())
        return grouper(
            "item",
            [
                ReadReview(
                    review_id=f"r{n}",
                    user_id=user[0] if user else f"u{n}",
                    text_key=text_key(text),
                    liking=stars / 5,
                    findings=found,
                )
                for n, ((text, stars, *user), found) in enumerate(zip(rows, findings, strict=True))
            ],
        )

    return item
