"""The transitions and the bound, with no client involved."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from subagent_hud.agents.entry import COMPLETED, FAILED, IDLE, RUNNING, STOPPED
from subagent_hud.agents.map import MOST_LIVE, AgentMap
from subagent_hud.agents.snapshot import Presence, Snapshot

IDS = st.sampled_from("abcdef")
KINDS = st.sampled_from(["spawn", "work", "resume", COMPLETED, FAILED, STOPPED, IDLE])


def apply(agents, id, kind, at):
    if kind == "spawn":
        agents.spawn(id, at)
    elif kind in ("work", "resume"):
        getattr(agents[id], kind)(at)
    else:
        agents[id].end(kind, at)


def expected(events):
    """The rule, said plainly: the first real ending since it last worked, else idle, else running."""
    result = {}
    for id in {id for id, kind, _ in events if kind == "spawn"}:
        own = sorted((at, kind) for who, kind, at in events if who == id and kind != "spawn")
        worked = max([at for at, kind in own if kind in ("work", "resume")], default=0)
        since = [kind for at, kind in own if at > worked]
        result[id] = next((kind for kind in since if kind != IDLE), IDLE if since else RUNNING)
    return result


def counts(agents):
    return +Counter({key: n for key, n in Snapshot(agents, Presence(True), 1).counts.items() if key != "total"})


class Lifecycle(RuleBasedStateMachine):
    """Events happen in order, but arrive late, twice or never, at a map that is evicted from and cached."""

    def __init__(self):
        super().__init__()
        self.agents, self.clock = AgentMap(keep=1), 0
        self.in_transit, self.delivered = [], []

    @rule(id=IDS, kind=KINDS)
    def happen(self, id, kind):
        self.clock += 1
        self.in_transit.append((id, kind, self.clock))

    @rule(data=st.data(), again=st.booleans())
    def deliver(self, data, again):
        if self.in_transit:
            event = data.draw(st.sampled_from(self.in_transit))
            apply(self.agents, *event)
            self.delivered.append(event)
            if not again:
                self.in_transit.remove(event)

    @rule()
    def evict(self):
        self.agents.evict(self.agents.surplus())
        assert sum(entry.finished for entry in self.agents.entries.values()) <= 1

    @rule()
    def carry_to_the_next_tick(self):
        before, self.agents = self.agents, AgentMap(1, self.agents.tombstones.copy)
        self.agents.thaw(before.freeze())

    @invariant()
    def counts_are_exact_and_no_live_agent_is_lost(self):
        want = expected(self.delivered)
        assert counts(self.agents) == Counter(want.values())
        for id, status in want.items():
            assert status not in (RUNNING, IDLE) or self.agents.entries[id].status == status


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(max_examples=150, stateful_step_count=60)


@given(st.lists(st.tuples(st.sampled_from("ab"), KINDS), max_size=12), st.randoms(use_true_random=False))
def test_order_and_repeats_do_not_matter(happenings, chance):
    events = [(id, kind, at) for at, (id, kind) in enumerate([("a", "spawn"), *happenings], 1)]
    in_order, shuffled = AgentMap(10), AgentMap(10)
    for event in events:
        apply(in_order, *event)
    for event in chance.sample(events * 2, len(events) * 2):
        apply(shuffled, *event)
    assert (shuffled["a"].status, shuffled["a"].ended_at) == (in_order["a"].status, in_order["a"].ended_at)


def test_only_a_spawn_creates_an_agent_and_early_updates_enrich_it():
    agents = AgentMap(10)
    agents["x"].describe(name="early")
    agents["x"].end(FAILED, 5)
    agents.evict(agents.surplus())
    assert counts(agents) == {}
    entry = agents.spawn("x", 1)
    assert (entry.name, entry.status) == ("early", FAILED)


def test_ancestors_of_a_live_agent_outlast_the_bound():
    agents = AgentMap(0)
    parent = agents.spawn("parent", 1)
    agents.spawn("child", 2, parent=parent)
    parent.end(COMPLETED, 3)
    assert agents.surplus() == []


def test_live_agents_past_the_limit_are_still_counted():
    agents = AgentMap(10)
    for number in range(MOST_LIVE + 5):
        agents.spawn(f"a{number}", number + 1)
    agents.evict(agents.surplus())
    agents["a0"].end(COMPLETED, 5000)
    assert counts(agents) == {RUNNING: MOST_LIVE + 4, COMPLETED: 1}
    assert len(agents.entries) == MOST_LIVE + 1
