"""From a student's cells to the notebook that is run and stored, naming each repair.

Every code cell runs, in the order saved. What the student lost or changed of the release is put back beside
their own work, never in its place.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from grader.grading.engine.contents import as_code, is_program, is_prose, rejoined
from grader.grading.engine.matching import match_cells, same_text, untouched
from grader.grading.engine.reading import Cell
from grader.grading.engine.scheme import Part
from grader.grading.running.run import Step
from grader.sources import checked_in, defined_in


@dataclass(frozen=True)
class Slot:
    """A cell of the graded notebook."""

    kind: str
    source: str
    step: Step | None = None
    part: Part | None = None  # the labelled cell of the release that it stands for
    place: int | None = None  # of its part, labelled or not
    number: int = 0  # in the student's file, from 1; 0 for a cell that was put back
    blank: bool = False  # an answer cell with no answer
    shown: bool = True
    own_prose: bool = False  # outside the answer cells, where a written answer may be
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    slots: list[Slot]
    repairs: list[str]


def plan_for(cells: Sequence[Cell], parts: Sequence[Part], answers: Sequence[str]) -> Plan:
    return _Planner(rejoined(cells), parts, answers).plan()


def _adds_to(part: Part, cell: Cell) -> bool:
    """Whether the student wrote into a cell of the release. An earlier release differs by a word or two."""
    given, found = part.source.split(), cell.source.split()
    return len(set(found) - set(given)) > 2 or (len(found) > len(given) and found[: len(given)] == given)


class _Planner:
    def __init__(self, cells: Sequence[Cell], parts: Sequence[Part], answers: Sequence[str]) -> None:
        self.cells, self.parts, self.answers = cells, parts, answers
        self.places = match_cells(cells, parts, answers)
        self.copies: dict[int | None, list[int]] = defaultdict(list)
        for index, place in enumerate(self.places):
            self.copies[place].append(index)
        self.repairs: dict[str, list[str]] = defaultdict(list)
        self.slots: list[Slot] = []
        self.prelude: list[int] = []  # parts whose code is run first, unseen, for the names that it supplies

    def plan(self) -> Plan:
        for index, (cell, place) in enumerate(zip(self.cells, self.places, strict=True)):
            slot = Slot(cell.kind, cell.source, place=place, number=index + 1, attachments=cell.attachments)
            if place is None or not self.parts[place].label:
                self._own(slot, cell)
            elif self.parts[place].is_locked:
                self._locked(slot, cell, place)
            else:
                self._answer(slot, cell, place)
        self._silence_stubs()
        for place, part in enumerate(self.parts):
            if not self.copies[place]:
                self._missing(place, part)
        repairs = [f"{what}: {', '.join(dict.fromkeys(which))}." for what, which in self.repairs.items()]
        return Plan([*self._prelude(), *self.slots], repairs)

    def _own(self, slot: Slot, cell: Cell) -> None:
        part = None if slot.place is None else self.parts[slot.place]
        if cell.kind == "markdown" and (part.kind == "code" if part else self._is_lost_answer(cell)):
            self.repairs["Markdown was run as code"].append(f"cell {slot.number}")
            slot = replace(slot, kind="code", source=as_code(cell))
        elif is_prose(cell) and (part is None or _adds_to(part, cell)):
            slot = replace(slot, own_prose=True)
        if slot.kind == "code":
            slot = replace(slot, step=Step(slot.source))
            if part and slot.place is not None and "import " in part.source and not same_text(cell.source, part.source):
                self.prelude.append(slot.place)
        self.slots.append(slot)

    def _is_lost_answer(self, cell: Cell) -> bool:
        """Whether Markdown is code for an answer that no code cell gives."""
        names = set(defined_in(as_code(cell))) & set(self.answers)
        for other, place in zip(self.cells, self.places, strict=True) if names else ():
            if other.kind == "code" and (place is None or not untouched(other, self.parts[place])):
                names -= set(defined_in(other.source))
        return bool(names) and is_program(cell)

    def _locked(self, slot: Slot, cell: Cell, place: int) -> None:
        part, last = self.parts[place], slot.number - 1 == self.copies[place][-1]
        self._note_label(cell, place)
        if not same_text(cell.source, part.source) and not same_text(cell.source, part.recorded):
            self.repairs["An edited locked cell was restored, and the edit kept beside it"].append(part.grade_id)
            step = Step(slot.source, only_definitions=not self.answers) if slot.kind == "code" else None
            self.slots.append(replace(slot, step=step, place=None, own_prose=is_prose(cell) and _adds_to(part, cell)))
        elif cell.kind != part.kind:
            self.repairs["A cell's type was put back"].append(part.grade_id)
        if last or checked_in(part.source):
            self.slots.append(
                replace(self._restored(place), part=part if last else None, shown=last, number=slot.number)
            )

    def _restored(self, place: int) -> Slot:
        part = self.parts[place]
        checks = tuple(name for name in checked_in(part.source) if name in self.answers)
        step = Step("" if checks else part.recorded, keep=checks) if part.kind == "code" and part.is_locked else None
        return Slot(part.kind, part.recorded, step, part, place, blank=part.is_answer)

    def _answer(self, slot: Slot, cell: Cell, place: int) -> None:
        part, copies = self.parts[place], self.copies[place]
        self._note_label(cell, place)
        if cell.kind != part.kind:
            self.repairs[f"A {cell.kind} cell was taken as {part.kind}"].append(part.grade_id)
        answered = [index for index in copies if not untouched(self.cells[index], part)]
        is_main = slot.number - 1 == (answered or copies)[-1]
        slot = replace(slot, kind=part.kind, part=part if is_main else None, blank=untouched(cell, part))
        if part.kind == "code":
            if set(defined_in(part.source)) - set(defined_in(as_code(cell))):
                self.prelude.append(place)
            # Of several different copies, each gets its chance.
            keep = tuple(name for name in defined_in(part.source) if name in self.answers) if len(answered) > 1 else ()
            step = None if slot.blank and answered else Step(as_code(cell), keep=keep)
            self.slots.append(replace(slot, source=as_code(cell), step=step, own_prose=is_prose(cell)))
        elif is_main:
            joined = "\n\n".join(dict.fromkeys(self.cells[index].source for index in answered or copies[-1:]))
            attachments = {name: file for index in answered for name, file in self.cells[index].attachments.items()}
            self.slots.append(replace(slot, source=joined, attachments=attachments))

    def _note_label(self, cell: Cell, place: int) -> None:
        name = self.parts[place].grade_id
        if cell.grade_id != name:
            self.repairs["Cells without their metadata were recognised by id, content or position"].append(name)
        elif sum(self.cells[index].grade_id == name for index in self.copies[place]) > 1:
            self.repairs["Duplicated cells were merged"].append(name)

    def _definers(self, name: str) -> list[int]:
        """The slots in which the student defines a name."""
        return [
            i for i, slot in enumerate(self.slots) if slot.step and not slot.blank and name in defined_in(slot.source)
        ]

    def _silence_stubs(self) -> None:
        """A stub must not overwrite the answer that the student typed into another cell."""
        for index, slot in enumerate(self.slots):
            if slot.blank and slot.kind == "code" and slot.place is not None:
                names = [name for name in defined_in(self.parts[slot.place].source) if name in self.answers]
                if not slot.step or any(map(self._definers, names)):
                    self.slots[index] = replace(slot, step=None)
                    self.prelude.append(slot.place)
                    self.repairs["An answer was taken from another cell"] += names or [f"cell {slot.number}"]

    def _missing(self, place: int, part: Part) -> None:
        supplies = part.kind == "code" and (
            part.is_answer or (not part.label and ("import " in part.source or defined_in(part.source)))
        )
        if supplies and self.answers:
            self.prelude.append(place)
        if not part.label:
            if supplies and self.answers:
                self.repairs["A deleted set-up cell was run all the same"].append(f"cell {place + 1} of the release")
            return
        self.repairs["Deleted cells were put back"].append(part.grade_id)
        definers = [index for name in checked_in(part.source) for index in self._definers(name)]
        functions = [index for index in definers if "def " in self.slots[index].source]
        earlier = [
            (slot.place, i) for i, slot in enumerate(self.slots) if slot.place is not None and slot.place < place
        ]
        # After its answer; or else after all that the student wrote below the cell before it.
        at = (functions or definers or [max(earlier)[1] if earlier else -1])[-1] + 1
        while not definers and at < len(self.slots) and self.slots[at].place is None:
            at += 1
        self.slots.insert(at, self._restored(place))

    def _prelude(self) -> list[Slot]:
        if not (self.prelude and self.answers):
            return []
        set_up = next(place for place, part in enumerate(self.parts) if part.kind == "code")
        sources = [self.parts[place].source for place in sorted({set_up, *self.prelude})]
        return [Slot("code", source, Step(source), blank=True, shown=False) for source in sources]
