"""How many texts differ between two tables of explanations, over the pairs that both have.

python -m benchmarks.same_rows out/beer/explanations out/conditions/planned/explanations
"""

import sys

from pipelines.store.table import Table

if __name__ == "__main__":
    first, second = (
        {(row["user_id"], row["item_id"]): row["explanation"] for row in Table.open(path).rows()}
        for path in sys.argv[1:]
    )
    shared = first.keys() & second.keys()
    print(f"{sum(first[pair] != second[pair] for pair in shared)} of {len(shared)} texts differ")
