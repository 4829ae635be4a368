"""The headers that teams give their own exports."""

from pipelines.sources.datasets.dataset import Dataset, Names
from pipelines.sources.records import Kind

TABLE = Dataset(name="table", matches=lambda _headers: True)

_WHO_AND_WHAT: Names = {
    "user_id": (
        "userid",
        "customerid reviewerid authorid memberid clientid buyerid uid",
        "user customer reviewer author member client buyer",
        "username customername reviewername authorname profilename",
    ),
    "item_id": (
        "itemid",
        "productid businessid beerid hotelid restaurantid movieid bookid listingid appid placeid",
        "sku asin",
        "item product business beer hotel restaurant movie book listing app place",
        "itemname productname businessname beername hotelname restaurantname producttitle",
    ),
}
_CONSTRAINTS: Names = {
    "keyphrases": ("keyphrases", "keyphrase phrases phrase keywords keyword"),
    "aspect_id": ("aspectid", "aspect"),
}
_TEXT = (
    "text review reviewtext reviewbody reviewcontent reviewcomment body content comment comments"
    " commenttext feedback",
    "reviews message tip",
)

NAMES: dict[Kind, Names] = {
    "reviews": {
        "review_id": ("reviewid",),
        **_WHO_AND_WHAT,
        "text": _TEXT,
        "rating": (
            "rating",
            "stars starrating reviewrating overallrating overall overallscore reviewscore",
            "score ratings",
        ),
        "rating_max": ("ratingmax maxrating",),
        "time": (
            "reviewtime reviewdate reviewedat",
            "timestamp datetime",
            "date",
            "time",
            "createdat created createdon datecreated creationdate",
            "publishdate publishedat published datepublished postedat posted submittedat",
        ),
        "title": ("reviewtitle reviewheadline reviewheader", "title", "headline", "summary"),
    },
    "documents": {
        "document_id": ("documentid docid", "reviewid", "id"),
        "title": ("title",),
        "text": ("text", *_TEXT, "sentence article document paragraph"),
    },
    "pairs": {**_WHO_AND_WHAT, **_CONSTRAINTS},
    "explanations": {
        **_WHO_AND_WHAT,
        "explanation": ("explanation",),
        **_CONSTRAINTS,
        "method": ("method",),
        "gold": ("gold",),
    },
}
