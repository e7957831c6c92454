"""Gives drugs their RxNorm codes, and joins salts, combinations and brands to their ingredients."""

import re
from collections import defaultdict
from itertools import permutations
from pathlib import Path

from clinicas.terminology.dictionary import AMBIGUOUS, UNSOUGHT
from clinicas.terminology.vocabularies.source import Record, is_abbreviation
from clinicas.text_files import read_rules
from training.dictionary.ontologies import English
from training.dictionary.store import Draft, Parts, Store, parts_of, read_table

SCHEME = "RXNORM"
_FURTHER = Path(__file__).with_name("further_rxnorm.tsv")
_SALTS = re.compile(
    r" (?:(?:di|tri|mono|hemi|sesqui)?(?:hydrochloride|hydrobromide|hydrate|sodium|potassium|mesylate|fumarate|"
    r"phosphate|propionate)|hcl|calcium|magnesium|sulfate|bisulfate|acetate|succinate|tartrate|bitartrate|maleate|"
    r"citrate|besylate|tosylate|bromide|chloride|anhydrous|hyclate|pamoate|lactate|gluconate|nitrate|oxalate|malate|"
    r"furoate|valerate|acetonide|decanoate|palmitate|cypionate|enanthate|etexilate|medoxomil|cilexetil|axetil|proxetil|"
    r"tromethamine|meglumine|xinafoate|polistirex|benzoate|saccharate|aspartate|propanediol|olamine|[a-z]{4}(?<=-....))$"
)
_MAX_INGREDIENTS = 4
_IONS = ("sodium", "potassium", "calcium", "magnesium", "iron", "zinc")


class Drugs:
    """Adds RxNorm to a store when it is made, and then makes combinations and brands on request."""

    def __init__(self, store: Store, data: Path, english: English, members_of: dict[Draft, list[Record]]) -> None:
        self._store, self._english = store, english
        further = [dict(zip(("rxcui", "tty", "name"), row, strict=True)) for row in read_rules(_FURTHER)]
        current = [*read_table(data, "rxnorm/prescribable-names"), *further]
        # The older table may have retired codes, so it gives only the names that the newer lacks.
        known = {parts_of(row["name"]) for row in current}
        older = [row for row in read_table(data, "rxnorm/names-medxn") if parts_of(row["name"]) not in known]
        names: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for row in current + older:
            names[row["tty"]].append((row["name"], row["rxcui"]))
        self._by_code: dict[str, Draft] = {}
        self._combinations: dict[frozenset[Draft], Draft] = {}
        self._brand_codes: dict[Parts, str] = {parts_of(name): code for name, code in reversed(names["BN"])}

        for name, code in names["IN"]:
            self._add_ingredient(name, code)
        self._merge_other_names(members_of)
        for name, code in names["PIN"]:
            self._add_salt(name, code)
        self._mixtures = {self._ingredients(name.split(" / ")): (name, code) for name, code in reversed(names["MIN"])}
        for name, _ in names["MIN"]:
            if (parts_of(name) in known or name[0] in "Aa") and name.count(" / ") == 1:
                self.combination(name.split(" / "))
        self._add_brands(data, [name for name, _ in names["BN"]])

    def _flags(self, name: str) -> int:
        return UNSOUGHT if is_abbreviation(name) or self._english.has_only_ordinary_words(name) else 0

    def _add_ingredient(self, name: str, code: str) -> None:
        store = self._store
        if code in self._by_code:
            store.offer(name, self._by_code[code], AMBIGUOUS)
            return
        draft = store.find(name, "drug")
        if not (draft and draft.codes) or SCHEME in draft.codes:
            earlier, substance = store.sense(name, "drug"), store.find(name, "lab")
            draft = store.new("drug", name)
            draft.parents = (
                [earlier.draft] if earlier and earlier.is_narrower and SCHEME not in earlier.draft.codes else []
            )
            # RxNorm also has foods, pollens and the body's own chemicals, which a note seldom means as drugs.
            store.put(
                name, draft, earlier.flags if earlier else UNSOUGHT if substance else self._flags(name) | AMBIGUOUS
            )
        draft.codes[SCHEME], draft.label = code, name.lower()
        self._by_code[code] = draft

    def _merge_other_names(self, members_of: dict[Draft, list[Record]]) -> None:
        """MeSH lists "salbutamol" under albuterol, and a drug's brands, salts and old names among its entry terms."""
        for draft, members in members_of.items():
            if draft.group == "drug" and SCHEME in draft.codes:
                for term in (term for record in members if record.scheme == "MSH" for term in record.synonyms):
                    other = self._store.find(term, "drug")
                    if other and other.codes.keys() == {"DRUGBANK"}:
                        other.carried, other.is_product = [draft], True
        for sense in self._store.senses():
            if sense.draft.group == "drug" and SCHEME in sense.draft.codes:
                sense.is_narrower = False

    def ingredient(self, name: str) -> Draft | None:
        """Returns the ingredient that a name means, with any salt taken off."""
        draft = self._store.find(name, "drug")
        if draft and draft.is_product:
            return draft.carried[0].current
        if draft and SCHEME in draft.codes:
            return draft
        bare = _SALTS.sub("", name.lower())
        return (self.ingredient(bare) if bare != name.lower() else None) or (draft if draft and draft.codes else None)

    def _add_salt(self, name: str, code: str) -> None:
        bare = _SALTS.sub("", name.lower())
        base = self.ingredient(bare) if bare != name.lower() else None
        words = name.split()
        # RxNorm names a precise ingredient after its ingredient, as in "nicotine polacrilex".
        starts = (self.ingredient(" ".join(words[:count])) for count in range(len(words) - 1, 0, -1))
        base = next((draft for draft in (base, *starts) if draft and SCHEME in draft.codes), None)
        if not base or (base.label in _IONS and bare == name.lower()):
            self._add_ingredient(name, code)
        elif code not in self._by_code:
            salt = self._by_code[code] = self._store.new("drug", name, {SCHEME: code})
            salt.carried, salt.is_product = [base], True
            self._store.put(name, salt)
            self._store.offer(re.sub("(?i)hydrochloride", "HCl", name), salt)

    def _ingredients(self, names: list[str]) -> frozenset[Draft]:
        """Returns nothing unless all are known."""
        found = [self.ingredient(name.strip()) for name in names]
        return frozenset(filter(None, found)) if all(found) else frozenset()

    def combination(self, names: list[str]) -> Draft | None:
        """Returns the concept of these ingredients together, or None if one is unknown."""
        members = self._ingredients(names)
        if len(members) < 2:
            return next(iter(members), None)
        if members not in self._combinations:
            ordered = sorted(members, key=lambda member: (member.label or member.name).lower())
            labels = [(member.label or member.name).lower() for member in ordered]
            code = self._mixtures[members][1] if members in self._mixtures else None
            draft = self._store.new("drug", " / ".join(labels), {SCHEME: code} if code else {})
            draft.carried = ordered
            self._combinations[members] = draft
            if len(members) <= _MAX_INGREDIENTS:
                for order in permutations(labels) if len(labels) == 2 else [labels]:
                    for joint in "/-+":
                        self._store.put(joint.join(order), draft)
        return self._combinations[members]

    def brand(self, name: str, product: Draft) -> Draft:
        """Returns a new concept for a brand of this drug, which has a code if RxNorm has the name."""
        code = self._brand_codes.get(parts_of(name))
        draft = self._by_code.get(code or "") or self._store.new("drug", name, {SCHEME: code} if code else {})
        draft.carried, draft.is_product = [product], True
        if code:
            self._by_code[code] = draft
        return draft

    def is_brand(self, name: str) -> bool:
        return parts_of(name) in self._brand_codes

    def _add_brands(self, data: Path, coded_names: list[str]) -> None:
        recipes: dict[str, list[str]] = defaultdict(list)
        for row in read_table(data, "rxnorm/prescribable-brand-ingredient"):
            recipes[row["brand"]].append(row["ingredient"])
        known = set(map(parts_of, recipes))
        products = defaultdict(set)
        for row in read_table(data, "fda-ndc/brand-substances"):
            products[parts_of(row["proprietary_name"])].add(self._ingredients(re.split("[|;]", row["substances"])))
        for name in dict.fromkeys([*recipes, *coded_names]):
            sense = self._store.sense(name, "drug")
            listed = products.get(parts_of(name), set())
            if sense and parts_of(sense.draft.current.name) == parts_of(name) and SCHEME in sense.draft.current.codes:
                continue
            if parts_of(name) in known:
                product = self.combination(recipes.get(name, []))
            elif len(listed) == 1:
                product = self.combination([member.name for member in min(listed)])
            else:
                product = sense.draft.current if sense and SCHEME in sense.draft.current.codes else None
            if product:
                has_other_meaning = any(kind != "drug" for kind in self._store.terms.get(parts_of(name), {}))
                self._store.put(name, self.brand(name, product), UNSOUGHT if has_other_meaning else self._flags(name))
