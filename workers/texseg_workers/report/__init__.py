"""One self-contained page that compares the configurations of a batch."""

from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined

from texseg_workers.records import Record
from texseg_workers.report import plots, scores
from texseg_workers.report.findings import gather
from texseg_workers.report.sheet import contact_sheet
from texseg_workers.store import Store

_TEMPLATES = Environment(
    loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["thousands"] = "{:,}".format


def render_report(records: Iterable[Record], store: Store) -> str:
    """The HTML for a batch's jobs, finished or not. It goes through `records` once, and says what it leaves out."""
    findings = gather(records, store)
    entries = list(findings.entries.values())
    leading, others = scores.columns(entries)
    return _TEMPLATES.get_template("page.html").render(
        findings=findings,
        entries=entries,
        leading=leading,
        others=others,
        trade_offs=plots.error_against_time(entries),
        sweeps=plots.sweeps(entries, [column.score for column in leading]),
        sheet=contact_sheet(findings, store),
    )
