"""Giving the model a folder's CLAUDE.md, and the rules with `paths`, once it has opened a file that they cover."""

from functools import cached_property

from sidecar.core.agents.rules import finder_for, fitted, rules_text
from sidecar.core.agents.rules_files import RulesFinder
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain import events as e
from sidecar.core.models.routes import describe_model
from sidecar.core.projections.rules import rules_sent
from sidecar.core.runtime.journal import Journal


class NearbyRules:
    def __init__(self, journal: Journal, read_config: ReadConfig) -> None:
        self._journal, self._read_config = journal, read_config
        self._looked_through = len(journal.records)

    @cached_property
    def _finder(self) -> RulesFinder:
        finder = finder_for(self._journal.fork)
        finder.always()  # The start sent these. Finding them finds the rules that wait.
        finder.notices.clear()
        return finder

    async def send_new(self) -> None:
        journal = self._journal
        events = [record.event for record in journal.records[self._looked_through :]]
        self._looked_through += len(events)
        paths = [event.path for event in events if isinstance(event, e.FileSeen)]
        paths += [event.change.path for event in events if isinstance(event, e.FileChanged) and event.by == "tool"]
        if paths:  # It runs to its end even if the step is interrupted, since the finder gives a file only once.
            await journal.in_turn(lambda: self._send(paths))

    def _send(self, paths: list[str]) -> None:
        journal = self._journal
        known = {file.path for file in rules_sent(journal.records)}
        if found := [file for file in self._finder.for_files(paths) if file.path not in known]:
            window = describe_model(self._read_config(), journal.session.model).window
            files = fitted(found, window // 2, journal.redact)
            text = f"These rules cover files that you have opened.\n\n{rules_text(files)}"
            journal.log_now(e.MessageSent(text=text, kind="note", rules=files))
        if notices := self._finder.notices:
            journal.log_now(*(e.Noticed(text=notice) for notice in notices))
            notices.clear()
