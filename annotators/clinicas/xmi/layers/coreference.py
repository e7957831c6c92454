"""The `coreference` layer."""

from clinicas.document.annotations import Chain, Markable
from clinicas.xmi import mapping
from clinicas.xmi.xmi_builder import XmiBuilder, runs
from clinicas.xmi.xmi_file import XmiFile, record_of, type_of


def write(builder: XmiBuilder, chains: list[Chain]) -> None:
    ids = builder.add_records(mapping.MARKABLE, [member for chain in chains for member in chain.members])
    members = runs(ids, (len(chain.members) for chain in chains))
    chain_ids = builder.add_records(mapping.CHAIN, chains, members=members)
    if later := [(chain, member) for chain, own in zip(chain_ids, members, strict=True) for member in own[1:]]:
        owners, markables = zip(*later, strict=True)
        builder.add(mapping.CHAIN_MEMBER, builder.new_ids(len(later)), chain=owners, member=markables)


def read(file: XmiFile) -> list[Chain]:
    def markable(xmi_id: int) -> Markable:
        # That is how the type declares its members, though cTAKES lists the markables themselves.
        if type_of(file.element(xmi_id)) == mapping.RELATION_END.type:
            xmi_id = file.row(mapping.RELATION_END, xmi_id)["target"]
        row = file.row(mapping.MARKABLE, xmi_id)
        return record_of(Markable, row, text=file.covered(row))

    chains = []
    for row in file.rows(mapping.CHAIN):
        if members := sorted(map(markable, row["members"]), key=lambda member: (member.begin, -member.end)):
            chains.append(Chain(members, members[0].text, xmi_id=row["xmi_id"]))
    return chains
