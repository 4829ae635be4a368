"""The columns of every table. docs/tables.md describes them."""

import pyarrow as pa

STRINGS = pa.list_(pa.string())
TOKENS = pa.list_(pa.int32())

SENTENCE = pa.struct(
    {"text": pa.string(), "keyphrases": STRINGS, "shape": pa.string(), "flaws": STRINGS}
)

# A review as read, before it is split and parsed.
RECORDS = pa.schema(
    {
        "review_id": pa.string(),
        "user_id": pa.string(),
        "item_id": pa.string(),
        "text": pa.string(),
        "rating": pa.float64(),
        "rating_max": pa.float64(),
        "time": pa.timestamp("us", tz="UTC"),
    }
)

REVIEWS = pa.schema(
    [*RECORDS, ("split", pa.string()), ("keyphrases", STRINGS), ("sentences", pa.list_(SENTENCE))]
)

REJECTS = pa.schema(
    dict.fromkeys(
        ["source", "position", "user_id", "item_id", "reason", "detail", "raw"], pa.string()
    )
)
