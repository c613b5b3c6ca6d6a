"""Keeps users at work, each on a thread of its own."""

import traceback
from threading import Event, Thread

LONGEST_REST_SECONDS = 1.6


class Crowd:
    def __init__(self, cluster, users, random):
        self.cluster, self.users, self.random = cluster, users, random
        self.failures, self.is_over = [], Event()
        self.threads = [Thread(target=self.work, args=[user], daemon=True) for user in users]
        for thread in self.threads:
            thread.start()

    def work(self, user):
        try:
            user.act()
            while not self.is_over.wait(self.random.uniform(0, LONGEST_REST_SECONDS)):
                user.act()
        except Exception:
            self.cluster.note("FAILED")
            self.failures.append(traceback.format_exc(limit=-2))

    def progress(self):
        """Gives a test of whether each user has both begun and ended something since now."""
        goals = {user: user.count + 2 for user in self.users}
        return lambda: self.failures or all(user.count >= goal for user, goal in goals.items())

    def stop(self):
        self.is_over.set()
        for thread in self.threads:
            thread.join()
