from presenting import real

from dynacheck.reports.render.difference import marked
from dynacheck.reports.render.passages import outcome
from support import hunt


def test_the_difference_is_marked_in_the_whole_reply():
    [(label, text, _)] = outcome(hunt("always-sends-metrics").findings[0], 60)
    assert label == "Reply" and '"UnprocessedItems": {}' in text
    assert [" ".join(line.split()) for line in text.splitlines() if line[0] != " "] == ['+ "ItemCollectionMetrics": {}']


def test_a_difference_outside_the_reply_follows_it_with_its_path():
    finding = next(f for f in real("ministack").findings if f.rule == "wire.crc32")
    reply, difference = outcome(finding, 80)
    assert '"status"' in reply.text and difference.text.startswith('- {"headers": {"x-amz-crc32"')


def test_abbreviating_hides_no_difference():
    items = [{"pk": {"S": f"k{n}"}} for n in range(25)]
    lines = marked(items, items[:12] + items[13:], 60).splitlines()
    assert [(line[0], line[1:].strip()) for line in lines if line[0] != " "] == [("-", '{"pk": {"S": "k12"}}')]
