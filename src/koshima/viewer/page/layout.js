// Where researchers stand, in a disc of radius 1.
const PERSON = 5; // identity, accuracy, whom she follows, whether she is Newton, the size of her fan
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

// A ring, or for a crowd, a filled disc.
function ringPlaces(count, isCrowd) {
  return Array.from({ length: count }, (_, at) => {
    const angle = isCrowd ? at * GOLDEN_ANGLE : (2 * Math.PI * at) / count - Math.PI / 2;
    const radius = isCrowd ? Math.sqrt((at + 0.5) / count) : Number(count > 1);
    return { x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
  });
}

// Only near neighbours repel, and a grid finds them, so the cost is linear.
function repel(places, reach) {
  const cells = new Map();
  const key = (place, dx, dy) => (Math.floor(place.x / reach) + dx) * 4096 + Math.floor(place.y / reach) + dy;
  for (const place of places) {
    for (let near = 0; near < 9; near++) {
      for (const other of cells.get(key(place, (near % 3) - 1, Math.floor(near / 3) - 1)) ?? []) {
        const [dx, dy] = [place.x - other.x, place.y - other.y];
        const distance = Math.sqrt(dx * dx + dy * dy) + 1e-9;
        if (distance < reach) pull(place, other, (-0.2 * (reach - distance)) / distance);
      }
    }
    const own = key(place, 0, 0);
    cells.has(own) ? cells.get(own).push(place) : cells.set(own, [place]);
  }
}

function pull(first, second, share) {
  const [dx, dy] = [(second.x - first.x) * share, (second.y - first.y) * share];
  [first.x, first.y, second.x, second.y] = [first.x + dx, first.y + dy, second.x - dx, second.y - dy];
}

// One step of a spring layout. `memory` keeps each living researcher's place, by identity.
function springPlaces(memory, people, links, length) {
  const count = people.length / PERSON;
  const places = ringPlaces(count, true).map((start, at) => memory.get(people[at * PERSON]) ?? start);
  const spacing = Math.min(0.8, 2.2 / Math.sqrt(count));
  repel(places, spacing);
  for (const [from, to] of links) {
    const distance = Math.hypot(places[to].x - places[from].x, places[to].y - places[from].y) + 1e-9;
    pull(places[from], places[to], (0.03 * Math.min(distance - spacing * length, 1.5 * spacing)) / distance);
  }
  memory.clear();
  places.forEach((place, at) => {
    const inward = 0.999 / Math.max(1, Math.hypot(place.x, place.y));
    [place.x, place.y] = [place.x * inward, place.y * inward];
    memory.set(people[at * PERSON], place);
  });
  return places;
}
