"""Writes `dashboards/*.json` from `boards.py`, with Grafana's own SDK."""

from pathlib import Path
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import DataSourceRef, LegendDisplayMode, LegendPlacement
from grafana_foundation_sdk.models.dashboard import DashboardCursorSync, DashboardLinkType, VariableRefresh

from .boards import BOARDS, Panel

FOLDER = Path(__file__).parent / "dashboards"
_SOURCE = DataSourceRef("prometheus", "${datasource}")


def render(name: str) -> str:
    jobs = dashboard.QueryVariable("job").label("Deployment").query("label_values(memstream_erasures_total, job)")
    others = dashboard.DashboardLink("memstream").type(DashboardLinkType.DASHBOARDS).tags(["memstream"])
    board = (
        dashboard.Dashboard(f"memstream: {name}")
        .uid(f"memstream-{name}")
        .tags(["memstream"])
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .link(others.include_vars(True).keep_time(True))
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(jobs.datasource(_SOURCE).refresh(VariableRefresh.ON_TIME_RANGE_CHANGED))
    )
    for number, panel in enumerate(BOARDS[name], 1):
        board.with_panel(_panel(panel).id(number))
    return str(JSONEncoder(sort_keys=True, indent=2).encode(board.build())) + "\n"


def _panel(panel: Panel) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).display_mode(LegendDisplayMode.LIST)
    built = timeseries.Panel().title(panel.title).description(panel.description).unit(panel.unit).min(0)
    for ref, (label, query) in zip(ascii_uppercase, panel.queries.items(), strict=False):
        built.with_target(prometheus.Dataquery().ref_id(ref).expr(query).legend_format(label))
    return built.datasource(_SOURCE).legend(legend.placement(LegendPlacement.BOTTOM)).span(12).height(8)


if __name__ == "__main__":
    for board_name in BOARDS:
        (FOLDER / f"{board_name}.json").write_text(render(board_name))
