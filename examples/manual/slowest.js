/** @type {(events: {ms: number}[], context: object) => object} */
exports.step = (events) => events.sort((a, b) => b.ms - a.ms)[0];
