"""From a plan to the decoder's prompt, with the words that its evidence allows."""

from dataclasses import dataclass

from ucepic_core.decoding import Prompt
from ucepic_core.knowledge import Knowledge
from ucepic_core.packing import NO_ASPECT
from ucepic_core.planning import Plan
from ucepic_core.recipe import Recipe
from ucepic_core.references import reference_tokens
from ucepic_core.requests import Request, Rules
from ucepic_core.seeds import stable_hash
from ucepic_core.style import wording_flaws
from ucepic_core.tokenizer import Tokenizer
from ucepic_core.words import find_any, words

# Shorter sentences pass the gate too easily and say too little.
_GOOD_LENGTH = 8


@dataclass(frozen=True)
class Prompter:
    tokenizer: Tokenizer
    knowledge: Knowledge
    recipe: Recipe
    rules: Rules

    def __call__(self, request: Request, plan: Plan) -> Prompt:
        training, decoding = self.recipe.training, self.recipe.decoding
        given = plan.phrases if plan.aspect_id is None else ()
        phrases = [self.tokenizer.encode(phrase) for phrase in given]
        references = reference_tokens(
            request.user_phrases, plan.evidence, self.recipe.examples, self.tokenizer
        )
        # Tokens that are no words of their own: the pieces of long words, and the full stop.
        extra = sum(map(len, phrases)) - len(words(" ".join(given))) + 1
        longest = min(self.rules.max_words, self.recipe.examples.max_target_tokens)
        shortest = max(self.rules.min_words, min(_GOOD_LENGTH, longest))
        steered = plan.aspect_id is not None and training.use_aspects
        return Prompt(
            references=references if training.use_references else (),
            phrases=phrases,
            aspect=1 + (plan.aspect_id or 0) if steered else NO_ASPECT,
            vocabulary=self._vocabulary(plan) if decoding.grounded else None,
            needs_opening=not given or not given[0][0].isupper(),
            length=(
                shortest + extra if decoding.min_new_tokens else 1,
                max(shortest, longest) + extra,
            ),
            seed=stable_hash(request.seed, plan.phrases),
        )

    def _vocabulary(self, plan: Plan) -> set[int]:
        lexicon = self.knowledge.lexicon
        said = {word for e in plan.evidence for word in words(e.sentence.text)}
        allowed = {word for word in said if not wording_flaws(word, lexicon)}
        allowed.update(self.knowledge.grammar.frame_words)
        tokens = {self.tokenizer.encode(f"a{mark}")[-1] for mark in ".,"}
        for word in allowed:
            if not find_any(self.rules.banned, word):
                tokens.update(self.tokenizer.encode(word), self.tokenizer.encode(word.title()))
        return tokens
