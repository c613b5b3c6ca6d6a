//! Tenants: what they use, what they did, and what the admin does to them.

use std::{sync::Arc, time::Duration};

use mr_catalog::Command;
use mr_model::{Account, Quota, TenantChange, TenantId, Timestamp};
use mr_net::{
    Answer, Credentials, Role,
    protocol::{Audit, ChangeTenant, Deed, TenantStatus},
};
use mr_plan::Result;

use super::{Leader, hearing::is_live};
use crate::{locked, requests::not_yours};

impl Leader {
    pub async fn list_tenants(&self, asker: TenantId) -> Answer<Vec<TenantStatus>> {
        self.confirm().await?;
        let mut tenants = Vec::new();
        for (&id, account) in
            self.node.roster().accounts.iter().filter(|(id, _)| may_see(asker, **id))
        {
            let mut used = self.catalog.contents().needs.stored_by(id);
            let shares = self.state(|state| -> Result<_> {
                let tenant = state.tenant(id)?;
                used[Quota::Jobs] = tenant.jobs.running().count() as u64;
                used[Quota::CpuTime] = tenant.spent_today(Timestamp::now()).as_secs();
                Ok(tenant.shares.values().cloned().collect())
            })?;
            for (slots, memory) in
                self.runs.iter().filter(|run| run.id.tenant == id).map(|run| run.holds())
            {
                used[Quota::Slots] += slots;
                used[Quota::Memory] += memory;
            }
            let on_node = |seen: &super::Seen| {
                seen.shelves
                    .iter()
                    .filter(|(run, _)| run.tenant == id)
                    .map(|(_, bytes)| bytes)
                    .sum()
            };
            used[Quota::Scratch] = locked(&self.seen).values().map(on_node).max().unwrap_or(0);
            used[Quota::Requests] = self.node.gates.request_rate(id);
            tenants.push(TenantStatus { account: account.clone(), used, shares });
        }
        tenants.sort_by(|a, b| a.account.name.cmp(&b.account.name));
        Ok(tenants)
    }

    pub async fn audit(
        &self,
        asker: TenantId,
        Audit { tenant: name, count }: Audit,
    ) -> Answer<Vec<Deed>> {
        self.confirm().await?;
        let mut deeds = Vec::new();
        self.state(|state| -> Answer<()> {
            let only = match name.map(|name| state.tenant_named(&name)) {
                // Not even whether the name is taken.
                Some(found) if asker != TenantId::ADMIN => {
                    Some(found.ok().filter(|&id| id == asker).ok_or_else(not_yours)?)
                }
                found => found.transpose()?,
            };
            for (&id, account) in &state.roster.accounts {
                if may_see(asker, id) && only.is_none_or(|only| only == id) {
                    let audit = &state.tenant(id)?.audit;
                    let latest = audit.range(audit.len().saturating_sub(count)..).cloned();
                    deeds.extend(latest.map(|(time, deed)| Deed {
                        time,
                        tenant: account.name.clone(),
                        deed,
                    }));
                }
            }
            Ok(())
        })?;
        deeds.sort_by_key(|deed| deed.time);
        Ok(deeds.split_off(deeds.len().saturating_sub(count)))
    }

    pub async fn change_tenant(
        self: &Arc<Self>,
        asker: Role,
        ChangeTenant { id, name, change }: ChangeTenant,
    ) -> Answer<Option<Credentials>> {
        let is_own_revocation =
            matches!(change, TenantChange::Revoke) && name == Account::admin().name;
        let gives_token =
            is_own_revocation || matches!(change, TenantChange::Add(..) | TenantChange::Restore);
        self.propose(id, TenantId::ADMIN, Command::Tenant(name.clone(), change)).await?;
        let token = |state: &mr_catalog::State| -> Answer<_> {
            // A login that was revoked while this waited must not be handed its successor.
            let login = state.roster.account(TenantId::ADMIN)?.login;
            if asker != Role::Tenant(TenantId::ADMIN, login - u32::from(is_own_revocation)) {
                return Err(not_yours());
            }
            Ok(state.token_for(state.tenant_named(&name)?)?)
        };
        let token = gives_token.then(|| self.state(token)).transpose()?;
        self.match_runs_to_jobs();

        // So that it holds on every node by the time the admin is told.
        let roster = self.node.roster();
        let knows = |id| {
            !is_live(&self.keeper(), id)
                || locked(&self.seen).get(&id).is_some_and(|seen| seen.edition >= roster.edition())
        };
        self.wait_until(Duration::from_secs(5), || roster.members.keys().all(|&id| knows(id)))
            .await;
        Ok(token)
    }

    pub(super) fn check_cpu_time(&self, tenant: TenantId) -> Result<()> {
        self.state(|state| {
            let spent = state.tenant(tenant)?.spent_today(Timestamp::now());
            state.roster.account(tenant)?.check(Quota::CpuTime, spent.as_secs_f64().ceil() as u64)
        })
    }
}

fn may_see(asker: TenantId, tenant: TenantId) -> bool {
    asker == TenantId::ADMIN || asker == tenant
}
