import { Turns } from './turns';

afterEach(() => jest.restoreAllMocks());

test("other tenants' endless backlogs hold a ring up for 5 s at a time", () => {
  const turns = new Turns(0);
  turns.sessions.add({ hasBacklog: false, canKeepRing: false, caughtUpMs: -Infinity });
  const now = jest.spyOn(performance, 'now');
  const readAt = [];
  for (let second = 100; second < 115; second++) {
    now.mockReturnValue(second * 1000);
    turns.take(
      () => true,
      () => readAt.push(second),
    );
  }
  expect(readAt).toEqual([105, 111]);
});
