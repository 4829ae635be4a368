"""UCEpic: insertion-based explanations under keyphrase or aspect constraints."""
