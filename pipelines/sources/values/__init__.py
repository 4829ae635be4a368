"""One cell at a time: texts, ids, numbers and dates, as people and programs write them."""
