"""Render in a helper process, which loads the rendering libraries while this one computes the result."""

from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from reportgen.core.result import Result
from reportgen.render.equation_spec import equation_spec
from reportgen.render.helper import call, close_helper, living_helper
from reportgen.render.plan import Plan
from reportgen.support.progress import log
from reportgen.support.threads import awaited, cores


class Renderer:
    def __init__(self, plan: Plan, overrides: Mapping[str, str], with_helper: bool = False) -> None:
        """Refuses a format whose program is absent, and gets ready for the others."""
        self.plan, self.overrides = plan, overrides
        # On one core a helper saves no time, but it still takes Quarto with it when this process ends.
        self.with_helper = with_helper and (bool(plan.by_quarto) or cores() > 1)
        if plan.by_quarto:
            from reportgen.render.quarto import require_quarto

            require_quarto("docx" in plan.by_quarto)
        self._warming = self._submit("warm_up", plan, overrides) if plan.pages or plan.needs_project else None

    def _submit(self, name: str, *arguments: Any) -> Future[Any]:
        if self.with_helper:
            return living_helper().submit(call, name, *arguments)
        done: Future[Any] = Future()
        done.set_result(call(name, *arguments))
        return done

    def raise_early_fault(self) -> None:
        """Such as a missing Pango, as soon as it is known."""
        if self._warming and self._warming.done():
            self._warming.result()

    def files(self, result: Result) -> dict[str, bytes]:
        try:
            return self._files(result, result.to_json())
        except (KeyboardInterrupt, SystemExit):
            # The caller may live on, and its next run must not queue behind this one.
            if self.with_helper:
                close_helper()
            raise

    def _files(self, result: Result, results: bytes) -> dict[str, bytes]:
        files = {"results.json": results}
        documents = None
        if self._warming:
            log.info("Rendering")
            awaited(self._warming)
            documents = self._submit("make_documents", results, self.plan, self.overrides, self.with_helper)
        if "xlsx" in self.plan.formats:
            from reportgen.render.workbook import write_workbook

            files["report.xlsx"] = write_workbook(result)
        if "equation" in self.plan.formats and (equations := equation_spec(result)):
            files["equation.yaml"] = equations
        if documents:
            made, advice = awaited(documents)
            files |= made
            if advice:
                log.warning(advice)
        return files
